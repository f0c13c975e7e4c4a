/** Only long-running workers take this activity, so a workflow waits for one by calling it. */
export const scheduleActivities = { awaitWorker: (): Promise<void> => Promise.resolve() };

export type ScheduleActivities = typeof scheduleActivities;
