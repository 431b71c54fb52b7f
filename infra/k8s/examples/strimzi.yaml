# Three Kafka nodes for ci/example-values.yaml, under Strimzi 1.0 or later.
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata:
  name: nodes
  labels: { strimzi.io/cluster: kafka }
spec:
  replicas: 3
  roles: [controller, broker]
  storage: { type: persistent-claim, size: 200Gi }
---
apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata:
  name: kafka
spec:
  kafka:
    listeners:
      - name: tls
        port: 9093
        type: internal
        tls: true
        authentication: { type: scram-sha-512 }
    authorization: { type: simple }
    config:
      auto.create.topics.enable: false
      default.replication.factor: 3
      offsets.topic.replication.factor: 3
      min.insync.replicas: 2
  entityOperator:
    userOperator: {}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: agentdrift
  labels: { strimzi.io/cluster: kafka }
spec:
  authentication: { type: scram-sha-512 }
  authorization:
    type: simple
    acls:
      - resource: { type: topic, name: drift., patternType: prefix }
        operations: [Create, Read, Write, Describe, DescribeConfigs]
      - resource: { type: group, name: drift.agentdrift., patternType: prefix }
        operations: [Read, Describe]
