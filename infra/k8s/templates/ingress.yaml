{{- if .Values.ingress.enabled }}
{{- $name := include "agentdrift.name" . }}
{{- $host := (required "publicUrl is required with ingress.enabled" .Values.publicUrl | urlParse).hostname }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "agentdrift.metadata" (list . "public") | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls: [{ hosts: [{{ quote $host }}], secretName: {{ quote . }} }]
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          {{- range list "/api/v1/traces" "/v1/traces" }}
          - path: {{ . }}
            pathType: Exact
            backend: { service: { name: {{ $name }}-ingest, port: { name: http } } }
          {{- end }}
          - path: /
            pathType: Prefix
            backend: { service: { name: {{ $name }}-api-gateway, port: { name: http } } }
{{- end }}
