import type { Service } from '@agentdrift/runtime';
import { Module } from '@nestjs/common';
import { Courier } from './delivery/courier.js';
import { IncidentKeeper } from './incidents/incident-keeper.js';
import { PostRoom } from './incidents/post-room.js';
import { LagNotices } from './lag-notices.js';
import { Upkeep } from './upkeep.js';
import { VerdictsSubscriber } from './verdicts.subscriber.js';

@Module({ controllers: [VerdictsSubscriber], providers: [Courier, PostRoom, IncidentKeeper, Upkeep, LagNotices] })
class AlerterModule {}

export const alerter: Service = { module: AlerterModule };
