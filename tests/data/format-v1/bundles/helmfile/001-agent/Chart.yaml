annotations:
  aicr.run/component: agent
  aicr.run/parent-name: agent
  aicr.run/parent-version: "0.1.0"
apiVersion: v2
name: agent
version: "0.1.0"
