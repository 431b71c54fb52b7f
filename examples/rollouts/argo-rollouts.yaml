# A canary that Agent Drift judges. The agent reports the hash of its pod template as `agent_version`.
# The Secret `agentdrift` holds a key with the permission drift:read.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: agent-drift
spec:
  args:
    - name: agent
    - name: stable
    - name: canary
    - name: api-key
      valueFrom:
        secretKeyRef: { name: agentdrift, key: api-key }
  metrics:
    - name: gate
      initialDelay: 5m
      interval: 5m
      count: 6
      # With both conditions set, `inconclusive` is neither. If all six looks are, the rollout pauses for a person.
      successCondition: result == "pass"
      failureCondition: result == "fail"
      inconclusiveLimit: 5
      provider:
        web:
          url: http://agentdrift-api-gateway.drift.svc:8000/api/v1/agents/{{args.agent}}/gate?field=agent_version&a={{args.stable}}&b={{args.canary}}
          headers:
            - { key: Authorization, value: 'Bearer {{args.api-key}}' }
          jsonPath: '{$.verdict}'
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: billing-helper
spec:
  replicas: 5
  selector:
    matchLabels: { app: billing-helper }
  strategy:
    canary:
      steps:
        - setWeight: 20
        - analysis:
            templates: [{ templateName: agent-drift }]
            args:
              - { name: agent, value: billing-helper }
              - { name: stable, valueFrom: { podTemplateHashValue: Stable } }
              - { name: canary, valueFrom: { podTemplateHashValue: Latest } }
  template:
    metadata:
      labels: { app: billing-helper }
    spec:
      containers:
        - name: agent
          image: registry.example.com/billing-helper:18
          env:
            - name: AGENTDRIFT_AGENT_VERSION
              valueFrom:
                fieldRef: { fieldPath: "metadata.labels['rollouts-pod-template-hash']" }
