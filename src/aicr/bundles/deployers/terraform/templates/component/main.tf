locals {
  is_bundled = var.repository == null
  is_archive = local.is_bundled && var.chart_version != null
  files      = local.is_bundled && !local.is_archive ? setsubtract(fileset(var.chart, "**"), ["cluster-values.yaml"]) : []
  chart_hash = local.is_archive ? filesha256(var.chart) : sha256(jsonencode({ for name in local.files : name => filesha256("${var.chart}/${name}") }))
  complaints = [for each in var.required : each.complaint if contains(["null", "\"\"", "[]", "{}"], each.json)]
}

# The provider never upgrades what is in crds/. This remembers the version that they came from.
resource "terraform_data" "crds" {
  count = var.owns_crds ? 1 : 0
  input = var.chart_version

  lifecycle {
    ignore_changes = [input]
  }
}

resource "helm_release" "this" {
  name             = var.name
  namespace        = var.namespace
  create_namespace = true
  repository       = var.repository
  chart            = var.chart
  version          = var.chart_version
  values           = var.values
  reset_values     = true
  max_history      = 10
  wait             = var.wait
  wait_for_jobs    = var.wait_for_jobs
  timeout          = var.timeout

  # The provider does not look inside a chart's folder, so an edit there must change an argument.
  description = local.is_bundled ? "chart sha256:${local.chart_hash}" : null

  # A failed first install leaves a release and no state. This lets the next apply try again.
  # The provider's other way, an upgrade on install, would stop waiting for a gate's Job.
  replace = true

  lifecycle {
    # on rollover
    precondition {
      condition     = length(local.complaints) == 0
      error_message = join("\n", local.complaints)
    }

    precondition {
      condition     = !local.is_archive || try(endswith(var.chart, "-${var.chart_version}.tgz"), false)
      error_message = "${var.chart} is not the version that chart_versions names. Bundle again to vendor that."
    }

    precondition {
      condition     = alltrue([for each in terraform_data.crds : each.input == var.chart_version])
      error_message = "The CRDs of ${var.name} are those of another chart version, and Terraform cannot upgrade them. Run the commands under 'Upgrading CRDs' in the bundle's README."
    }

    precondition {
      condition     = local.is_bundled || try(startswith(var.repository, "oci://"), false) || !try(fileexists("${var.chart}/Chart.yaml"), false)
      error_message = "Helm would take the local path ${var.chart} for the remote chart of that name. Rename that folder."
    }
  }
}
