# An OpenTelemetry Collector (the contrib distribution) that writes spans to Agent Drift's Kafka topic.
receivers:
  otlp:
    protocols:
      grpc: { endpoint: 127.0.0.1:4317 }
      http: { endpoint: 127.0.0.1:4318 }
exporters:
  kafka:
    brokers: [localhost:9092]
    traces: { topic: traces.raw, encoding: otlp_proto }
    partition_traces_by_id: true
    producer: { required_acks: -1, compression: zstd }
service:
  pipelines:
    traces: { receivers: [otlp], exporters: [kafka] }
