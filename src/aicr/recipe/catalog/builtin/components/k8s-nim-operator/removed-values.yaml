# Keys in the values.yaml of earlier releases of the chart, which the pinned one does not read.
removed:
  kubeProxy:
