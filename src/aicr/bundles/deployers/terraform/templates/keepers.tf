variable "cluster_keepers" {
  description = "What identifies the cluster. When it changes, every release is replaced."
  type        = map(string)
  nullable    = false
}
