# A canary that Agent Drift judges. Set `a` and `b` to the two versions in the commit that changes the image.
# Flagger cannot send headers, so the key stands in the manifest: use one with the role `viewer`.
apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: billing-helper
spec:
  targetRef: { apiVersion: apps/v1, kind: Deployment, name: billing-helper }
  service: { port: 8080 }
  analysis:
    interval: 5m
    threshold: 1
    stepWeight: 10
    maxWeight: 50
    webhooks:
      - name: roll back on a regression
        type: rollout
        url: http://agentdrift-api-gateway.drift.svc:8000/api/v1/gates/flagger
        retries: 3
        metadata:
          api_key: YOUR_KEY
          agent: billing-helper
          field: agent_version
          a: '17'
          b: '18'
          inconclusive: continue
      - name: promote only on a pass
        type: confirm-promotion
        url: http://agentdrift-api-gateway.drift.svc:8000/api/v1/gates/flagger
        metadata:
          api_key: YOUR_KEY
          agent: billing-helper
          field: agent_version
          a: '17'
          b: '18'
          inconclusive: hold
