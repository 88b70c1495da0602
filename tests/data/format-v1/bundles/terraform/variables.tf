variable "kubeconfig_path" {
  description = "The cluster's kubeconfig file. The provider does not read KUBECONFIG."
  type        = string
  nullable    = false

  validation {
    condition     = try(fileexists(pathexpand(var.kubeconfig_path)), false)
    error_message = "There is no such file. Give the path of one kubeconfig."
  }
}

variable "kube_context" {
  description = "A context of that file; by default its current one."
  type        = string
  default     = null
}
