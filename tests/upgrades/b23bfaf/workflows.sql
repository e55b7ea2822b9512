BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('5ed4694c-d2ca-4b1b-b10e-d3c7175c679b','1',1798552330000,1798552330000,'ci-resolver');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('2f6c8dc3f2243b90-14691f9c',1,'step','gASJLg==',NULL,NULL,1798552330779,1798552330891,'py_pickle','ci-resolver',1798552330000);
INSERT INTO "operation_outputs" VALUES('ecc003f3658597b4-d13053a2',1,'step','gASILg==',NULL,NULL,1798552330785,1798552331189,'py_pickle','ci-resolver',1798552331000);
INSERT INTO "operation_outputs" VALUES('ecc003f3658597b4-d13053a2',2,'step','gASJLg==',NULL,NULL,1798552331202,1798552331390,'py_pickle','ci-resolver',1798552331000);
INSERT INTO "operation_outputs" VALUES('afb86977144b72a9-c6a4c12b',1,'step','gASILg==',NULL,NULL,1798552330917,1798552331470,'py_pickle','ci-resolver',1798552331000);
INSERT INTO "operation_outputs" VALUES('afb86977144b72a9-c6a4c12b',2,'step','gASILg==',NULL,NULL,1798552331472,1798552331553,'py_pickle','ci-resolver',1798552331000);
INSERT INTO "operation_outputs" VALUES('991500f25020f472-8b5074d4',1,'step','gASILg==',NULL,NULL,1798552330908,1798552331578,'py_pickle','ci-resolver',1798552331000);
INSERT INTO "operation_outputs" VALUES('afb86977144b72a9-c6a4c12b',3,'step','gASJLg==',NULL,NULL,1798552331555,1798552331622,'py_pickle','ci-resolver',1798552331000);
INSERT INTO "operation_outputs" VALUES('991500f25020f472-8b5074d4',2,'step','gASILg==',NULL,NULL,1798552331583,1798552331674,'py_pickle','ci-resolver',1798552331000);
INSERT INTO "operation_outputs" VALUES('ecc003f3658597b4-1c1909c4',1,'step','gASJLg==',NULL,NULL,1798552331413,1798552331824,'py_pickle','ci-resolver',1798552331000);
INSERT INTO "operation_outputs" VALUES('c9d7735b214d9f0f-7e5f0357',1,'step','gASILg==',NULL,NULL,1798552331635,1798552331924,'py_pickle','ci-resolver',1798552331000);
INSERT INTO "operation_outputs" VALUES('c9d7735b214d9f0f-7e5f0357',2,'step','gASJLg==',NULL,NULL,1798552331926,1798552331997,'py_pickle','ci-resolver',1798552331000);
INSERT INTO "operation_outputs" VALUES('cb81766ba12f9555-82c68d2b',1,'step','gASILg==',NULL,NULL,1798552331835,1798552332044,'py_pickle','ci-resolver',1798552332000);
INSERT INTO "operation_outputs" VALUES('cb81766ba12f9555-82c68d2b',2,'step','gASILg==',NULL,NULL,1798552332045,1798552332088,'py_pickle','ci-resolver',1798552332000);
INSERT INTO "operation_outputs" VALUES('cb81766ba12f9555-82c68d2b',3,'step','gASJLg==',NULL,NULL,1798552332089,1798552332153,'py_pickle','ci-resolver',1798552332000);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('2f6c8dc3f2243b90-14691f9c','gASVNQAAAAAAAAB9lCiMBGFyZ3OUjBkyZjZjOGRjM2YyMjQzYjkwLTE0NjkxZjljlIWUjAZrd2FyZ3OUfZR1Lg==',1798552330000);
INSERT INTO "workflow_input" VALUES('ecc003f3658597b4-d13053a2','gASVNQAAAAAAAAB9lCiMBGFyZ3OUjBllY2MwMDNmMzY1ODU5N2I0LWQxMzA1M2EylIWUjAZrd2FyZ3OUfZR1Lg==',1798552330000);
INSERT INTO "workflow_input" VALUES('991500f25020f472-8b5074d4','gASVNQAAAAAAAAB9lCiMBGFyZ3OUjBk5OTE1MDBmMjUwMjBmNDcyLThiNTA3NGQ0lIWUjAZrd2FyZ3OUfZR1Lg==',1798552330000);
INSERT INTO "workflow_input" VALUES('afb86977144b72a9-c6a4c12b','gASVNQAAAAAAAAB9lCiMBGFyZ3OUjBlhZmI4Njk3NzE0NGI3MmE5LWM2YTRjMTJilIWUjAZrd2FyZ3OUfZR1Lg==',1798552330000);
INSERT INTO "workflow_input" VALUES('ecc003f3658597b4-1c1909c4','gASVNQAAAAAAAAB9lCiMBGFyZ3OUjBllY2MwMDNmMzY1ODU5N2I0LTFjMTkwOWM0lIWUjAZrd2FyZ3OUfZR1Lg==',1798552331000);
INSERT INTO "workflow_input" VALUES('c9d7735b214d9f0f-7e5f0357','gASVNQAAAAAAAAB9lCiMBGFyZ3OUjBljOWQ3NzM1YjIxNGQ5ZjBmLTdlNWYwMzU3lIWUjAZrd2FyZ3OUfZR1Lg==',1798552331000);
INSERT INTO "workflow_input" VALUES('cb81766ba12f9555-82c68d2b','gASVNQAAAAAAAAB9lCiMBGFyZ3OUjBljYjgxNzY2YmExMmY5NTU1LTgyYzY4ZDJilIWUjAZrd2FyZ3OUfZR1Lg==',1798552331000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('2f6c8dc3f2243b90-14691f9c','gAROLg==',NULL,1798552330000);
INSERT INTO "workflow_output" VALUES('ecc003f3658597b4-d13053a2','gAROLg==',NULL,1798552331000);
INSERT INTO "workflow_output" VALUES('afb86977144b72a9-c6a4c12b','gAROLg==',NULL,1798552331000);
INSERT INTO "workflow_output" VALUES('ecc003f3658597b4-1c1909c4','gAROLg==',NULL,1798552331000);
INSERT INTO "workflow_output" VALUES('c9d7735b214d9f0f-7e5f0357','gAROLg==',NULL,1798552332000);
INSERT INTO "workflow_output" VALUES('cb81766ba12f9555-82c68d2b','gAROLg==',NULL,1798552332000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('2f6c8dc3f2243b90-14691f9c','SUCCESS','turn',NULL,NULL,NULL,NULL,NULL,NULL,'c35f5af0803c',1798552330000,1798552330000,'1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798552330000,'null',NULL,NULL,0,'ci-resolver','57476451-ffe1-4411-b089-aea8b632ba98',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ecc003f3658597b4-d13053a2','SUCCESS','turn',NULL,NULL,NULL,NULL,NULL,NULL,'c35f5af0803c',1798552330000,1798552331000,'1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798552331000,'null',NULL,NULL,0,'ci-resolver','6bc623d4-9921-4b94-9b01-bd39165da310',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('991500f25020f472-8b5074d4','PENDING','turn',NULL,NULL,NULL,NULL,NULL,NULL,'c35f5af0803c',1798552330000,1798552330000,'1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,'3a113af8-1922-499f-afce-8e80fa5126ae',NULL,'py_pickle',NULL,0,0,NULL,'null',NULL,NULL,0,'ci-resolver','3a113af8-1922-499f-afce-8e80fa5126ae',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('afb86977144b72a9-c6a4c12b','SUCCESS','turn',NULL,NULL,NULL,NULL,NULL,NULL,'c35f5af0803c',1798552330000,1798552331000,'1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798552331000,'null',NULL,NULL,0,'ci-resolver','5e51ebef-4bdd-45b4-94ce-4652090d45d6',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ecc003f3658597b4-1c1909c4','SUCCESS','turn',NULL,NULL,NULL,NULL,NULL,NULL,'c35f5af0803c',1798552331000,1798552331000,'1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798552331000,'null',NULL,NULL,0,'ci-resolver','8c3a2e9a-3bb3-4736-acc1-3b8aac576226',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('c9d7735b214d9f0f-7e5f0357','SUCCESS','turn',NULL,NULL,NULL,NULL,NULL,NULL,'c35f5af0803c',1798552331000,1798552332000,'1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798552332000,'null',NULL,NULL,0,'ci-resolver','95fa9740-34c1-4c03-8d79-ccd22c627e95',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('cb81766ba12f9555-82c68d2b','SUCCESS','turn',NULL,NULL,NULL,NULL,NULL,NULL,'c35f5af0803c',1798552331000,1798552332000,'1','',NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798552332000,'null',NULL,NULL,0,'ci-resolver','8167f711-0748-4344-ab98-0597093cf8ec',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
