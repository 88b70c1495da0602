output "releases" {
  description = "The namespace, chart version and status of each release."

  value = {
    "agent" = module.agent.release
    "store" = module.store.release
  }
}
