attestations:
  - attestedAt: "2026-12-31T00:01:41Z"
    bundle:
      digest: ""
      oci: ""
      predicateType: https://aicr.run/recipe-evidence/v3
recipe: training
schemaVersion: "1.0.0"
