fullnameOverride: cert-manager
crds: {enabled: true}
resources:
  requests: {cpu: 50m, memory: 90Mi}
  limits: {cpu: 50m, memory: 90Mi}
webhook:
  resources:
    requests: {cpu: 50m, memory: 40Mi}
    limits: {cpu: 50m, memory: 40Mi}
cainjector:
  resources:
    requests: {cpu: 50m, memory: 320Mi}
    limits: {cpu: 50m, memory: 320Mi}
# Holds the release until the webhook answers, so that dependents can create Certificates.
startupapicheck: {enabled: true}
