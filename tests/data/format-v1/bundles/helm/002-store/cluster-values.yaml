# Values for this cluster. They win over values.yaml, and reach every release of
# this component. Bundling again keeps your edits.
