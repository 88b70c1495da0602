# The chart's Secret is empty, and each GitOps sync would blank the webhook's certificate with it.
# Without it, the operator creates its own.
webhookServerSecret: {enabled: false}
