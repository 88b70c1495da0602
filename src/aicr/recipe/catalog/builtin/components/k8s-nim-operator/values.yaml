fullnameOverride: k8s-nim-operator
operator:
  # Refuses a bad NIMService or NIMCache when it is applied. cert-manager issues its certificate.
  admissionController: {enabled: true}
