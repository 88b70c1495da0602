size: 2
