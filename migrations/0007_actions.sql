-- What operators have done through the console. These rows are kept for good.
-- It touches no existing table, so it waits for no lock on one.
DO $migration$
BEGIN
PERFORM pg_advisory_xact_lock(31632371580035941); -- "payonce" in ASCII
IF EXISTS (SELECT FROM payonce.migrations WHERE version = 7) THEN
    RETURN;
END IF;

CREATE TABLE payonce.actions (
    started_at  timestamptz NOT NULL DEFAULT now(),
    updated_at  timestamptz NOT NULL DEFAULT now(),  -- shows whether its process is still at work
    id          uuid PRIMARY KEY,  -- comes with the form, so a form that is sent twice acts once
    kind        text NOT NULL,     -- resolve, settle, resume, replay, retry or drop
    done_by     text NOT NULL,
    reason      text NOT NULL
);
CREATE INDEX actions_time ON payonce.actions (started_at, id);

-- Every item is written before the first is tried, so nothing changes without a trace.
CREATE TABLE payonce.action_items (
    action_id  uuid NOT NULL REFERENCES payonce.actions,
    position   integer NOT NULL,  -- from 1
    subject    text NOT NULL,     -- a key hash in hexadecimal, an event's id or a message's id
    source     text NOT NULL,     -- an event's source, or a message's row in the outbox
    result     text NOT NULL DEFAULT '',  -- done, refused, failed or skipped; empty until it is known
    detail     text NOT NULL DEFAULT '',
    PRIMARY KEY (action_id, position)
);
CREATE INDEX action_items_subject ON payonce.action_items (subject);

INSERT INTO payonce.migrations (version, oldest_code) VALUES (7, 1);
END
$migration$;
