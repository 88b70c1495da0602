cdi: {enabled: true}
