-- Requests that can be resumed, and further ids by which a record is found.
-- It touches no existing table, so it waits for no lock on one.
DO $migration$
BEGIN
PERFORM pg_advisory_xact_lock(31632371580035941); -- "payonce" in ASCII
IF EXISTS (SELECT FROM payonce.migrations WHERE version = 5) THEN
    RETURN;
END IF;

-- An unsettled record's saved request, and the tries at finishing the record without its client.
-- Like marks, these rows name their record by its time of creation, because older code prunes
-- records and leaves them.
CREATE TABLE payonce.idempotency_resumes (
    record_created_at  timestamptz NOT NULL,
    tried_at           timestamptz,  -- when the last try began, or ended
    held_until         timestamptz,  -- keeps other processes away during a try
    backoff            bigint,       -- the first pause of whoever tried last, in microseconds
    hurried_at         timestamptz,  -- when an operator asked for the next try to come at once
    held_attempt       integer,      -- the attempt that held_until is for; a later one has a lease
    tries              integer NOT NULL DEFAULT 0,
    key_hash           bytea NOT NULL,
    request            bytea,        -- always encrypted; NULL if the record can only be reconciled
    PRIMARY KEY (key_hash, record_created_at)
);

CREATE TABLE payonce.idempotency_resource_ids (
    record_created_at  timestamptz NOT NULL,
    sweep_after        timestamptz NOT NULL,  -- from then on, older code may have pruned the record
    key_hash           bytea NOT NULL,
    resource_id        text NOT NULL,
    PRIMARY KEY (key_hash, record_created_at, resource_id)
);
CREATE INDEX idempotency_resource_ids_id ON payonce.idempotency_resource_ids (resource_id);
CREATE INDEX idempotency_resource_ids_sweep ON payonce.idempotency_resource_ids (sweep_after);

INSERT INTO payonce.migrations (version, oldest_code) VALUES (5, 1);
END
$migration$;
