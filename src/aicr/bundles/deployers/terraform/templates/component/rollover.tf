# replace_triggered_by can only name a resource of the same module. This one is built in.
resource "terraform_data" "cluster" {
  triggers_replace = var.cluster_keepers
}
