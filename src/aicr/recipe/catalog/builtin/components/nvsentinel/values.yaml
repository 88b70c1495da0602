# The chart's policy admits only metrics traffic, even to other pods in the namespace.
networkPolicy: {enabled: false}
# Remediation is off. Whoever turns it on should not get the chart's default provider, kind.
janitor-provider: {csp: {provider: generic}}
