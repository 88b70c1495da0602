# Give these with -f or --set. A component's values go under its name, and win over its
# cluster-values.yaml and over static/.
#
# repoURL, repoPath, targetRevision: where Argo CD finds this chart. An oci:// URL names the whole
#   artifact, and has no repoPath.
# deployer.includeRootApp: true renders the parent Application alone. False renders its children,
#   for a parent of your own.
# deployer.allowUnordered: accepts that with a remote destinationServer nothing waits for its
#   dependencies or their gates.
