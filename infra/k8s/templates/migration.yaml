apiVersion: batch/v1
kind: Job
metadata:
  {{- include "agentdrift.metadata" (list . "migrate") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{ merge (include "agentdrift.componentSelector" (list . "migrate") | fromYaml) .Values.defaults.podLabels | toJson }}
      annotations: {{ toJson .Values.defaults.podAnnotations }}
    spec:
      {{- include "agentdrift.pod" (list . .Values.defaults) | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: migrate
          {{- include "agentdrift.container" (list . .Values.defaults) | nindent 10 }}
          args: [migrate]
          env: {{- include "agentdrift.storageEnvironment" . | trim | nindent 12 }}
