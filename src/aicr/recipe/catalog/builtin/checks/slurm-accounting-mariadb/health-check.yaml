apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: slurm-accounting-mariadb-health-check}
spec:
  timeouts: {assert: 5m}
  steps:
    - name: database-is-ready
      try:
        - assert:
            resource:
              apiVersion: k8s.mariadb.com/v1alpha1
              kind: MariaDB
              metadata: {name: mariadb}
              ((status.conditions[?type == 'Ready'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: k8s.mariadb.com/v1alpha1
              kind: Database
              metadata: {name: mariadb-database}
              ((status.conditions[?type == 'Ready'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: k8s.mariadb.com/v1alpha1
              kind: User
              metadata: {name: mariadb-user}
              ((status.conditions[?type == 'Ready'].status | [0]) == 'True'): true
        - assert:
            resource:
              apiVersion: k8s.mariadb.com/v1alpha1
              kind: Grant
              metadata: {name: mariadb-user-all}
              ((status.conditions[?type == 'Ready'].status | [0]) == 'True'): true
