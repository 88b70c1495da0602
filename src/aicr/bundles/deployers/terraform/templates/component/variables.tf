variable "name" {
  description = "The Helm release."
  type        = string
}

variable "namespace" {
  description = "It is created if it is missing."
  type        = string
}

variable "repository" {
  description = "Null for a chart in the bundle."
  type        = string
  default     = null
}

variable "chart" {
  description = "A name in the repository, a folder or an archive."
  type        = string
}

variable "chart_version" {
  description = "Null for a folder."
  type        = string
  default     = null
}

variable "owns_crds" {
  description = "Whether the chart's crds/ must follow its version."
  type        = bool
  default     = false
}

variable "values" {
  description = "YAML documents. A later one wins."
  type        = list(string)
}

variable "required" {
  description = "Values that must not be empty, each with what to say if it is."
  type        = list(object({ complaint = string, json = string }))
  default     = []
}

variable "wait" {
  description = "Whether to wait for workloads to become ready."
  type        = bool
}

variable "wait_for_jobs" {
  description = "Whether to wait for Jobs to succeed, too."
  type        = bool
}

variable "timeout" {
  description = "In seconds."
  type        = number
}
