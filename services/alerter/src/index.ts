import { NotificationModule } from '@agentdrift/alerting';
import { IntakeModule } from '@agentdrift/intake';
import type { Service } from '@agentdrift/platform';
import { Module } from '@nestjs/common';
import { VerdictsSubscriber } from './verdicts.subscriber.js';

@Module({
  imports: [IntakeModule, NotificationModule],
  controllers: [VerdictsSubscriber],
})
class AlerterModule {}

export const alerter: Service = { name: 'alerter', module: AlerterModule };
