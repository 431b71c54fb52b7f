// Writes each line of standard input to Kafka as one trace, with Kafka's own producer:
//   java -cp 'KAFKA_HOME/libs/*' Produce.java BROKER TOPIC CODEC < traces.jsonl
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

public class Produce {
  public static void main(String[] args) throws Exception {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", args[0], "compression.type", args[2], "batch.size", 500_000, "linger.ms", 100);
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(settings, text, text)) {
      var lines = new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines();
      var sent = lines.map(line -> producer.send(new ProducerRecord<>(args[1], line))).toList();
      for (var acknowledgement : sent) acknowledgement.get();
    }
  }
}
