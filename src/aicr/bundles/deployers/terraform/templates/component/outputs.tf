output "release" {
  description = "The release as it is installed."

  value = {
    namespace = helm_release.this.namespace
    version   = helm_release.this.version
    status    = helm_release.this.status
  }
}

output "chart_hash" {
  description = "A hash of a bundled chart's files."
  value       = local.chart_hash
}
