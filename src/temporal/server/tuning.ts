import { SEARCH_ATTRIBUTES } from './record';

const DYNAMIC_CONFIG = {
  // By default the server looks for new tasks 20 times a second, and every step of a workflow waits for that.
  'history.transferProcessorMaxPollRPS': 2000,
  'history.timerProcessorMaxPollRPS': 2000,
  // An activity goes back to the worker in the reply to the workflow task that scheduled it.
  'system.enableActivityEagerExecution': true,
  // With one worker to a queue, more partitions only add forwarding.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  // The server would report to Temporal's makers once a day.
  'frontend.enableServerVersionCheck': false,
};

/** Arguments of `temporal server start-dev`. */
export const TUNING = Object.entries(DYNAMIC_CONFIG).map(([key, value]) => `--dynamic-config-value=${key}=${value}`);

/** Arguments that register the search attributes. They take effect when a namespace is made. */
export const REGISTRATION = Object.entries(SEARCH_ATTRIBUTES).map(
  ([name, type]) => `--search-attribute=${name}=${type}`,
);
