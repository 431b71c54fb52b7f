{{- range $name, $service := include "agentdrift.services" . | fromYaml }}
{{- $selector := include "agentdrift.componentSelector" (list $ $name) }}
{{- $takesRequests := has $name (list "ingest" "api-gateway") }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "agentdrift.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- if not $service.autoscaling.enabled }}
  replicas: {{ int $service.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{ merge (fromYaml $selector) $service.podLabels | toJson }}
      annotations: {{ toJson $service.podAnnotations }}
    spec:
      {{- include "agentdrift.pod" (list $ $service) | nindent 6 }}
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - maxSkew: 1
          topologyKey: {{ . }}
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $name }}
          {{- include "agentdrift.container" (list $ $service) | nindent 10 }}
          args: [service, {{ $name }}]
          env:
            {{- include "agentdrift.serviceEnvironment" $ | trim | nindent 12 }}
            {{- if eq $name "api-gateway" }}
            {{- include "agentdrift.signInEnvironment" $ | trim | nindent 12 }}
            {{- end }}
          ports:
            - { name: http, containerPort: 8000 }
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { port: metrics, path: /health/live }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { port: metrics, path: /health/live }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { port: metrics, path: /health/ready }
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if $takesRequests }}
          lifecycle:
            # Requests keep coming until every proxy has learnt that the pod is going.
            preStop:
              exec: { command: [sleep, '5'] }
          {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "agentdrift.metadata" (list $ $name) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- if $takesRequests }}
---
apiVersion: v1
kind: Service
metadata: {{- include "agentdrift.metadata" (list $ $name) | nindent 2 }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports: [{ name: http, port: 8000, targetPort: http }]
{{- end }}
{{- end }}
