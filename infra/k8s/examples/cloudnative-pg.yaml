# Postgres for ci/example-values.yaml. The operator makes the Secrets `postgres-app` and `postgres-ca`.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: postgres
spec:
  instances: 3
  storage: { size: 200Gi }
  resources:
    requests: { cpu: '4', memory: 16Gi }
  postgresql:
    # Kafka's offset moves on after a commit, so a commit has to outlive a failover.
    synchronous: { method: any, number: 1 }
    parameters:
      max_connections: '500'
      shared_buffers: 4GB
      max_wal_size: 16GB
      random_page_cost: '1.1'
      jit: 'off'
