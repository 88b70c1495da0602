variable "take_over" {
  description = "Releases that Terraform did not install, and may overwrite."
  type        = list(string)
  default     = []
  nullable    = false
}
