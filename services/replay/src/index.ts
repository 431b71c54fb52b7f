import type { Service } from '@agentdrift/runtime';
import { Module } from '@nestjs/common';
import { Dispatcher } from './dispatcher.js';
import { Finisher } from './finisher.js';
import { ReplayRunner } from './replay-runner.js';
import { ResultSweep } from './result-sweep.js';

@Module({ providers: [Dispatcher, ReplayRunner, Finisher, ResultSweep] })
class ReplayModule {}

export const replay: Service = { module: ReplayModule };
