-- Rows as a release stored them. Every later release must open them. Never edit this file.
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA payonce;
CREATE TYPE payonce.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION payonce.check_owner(record_key bytea, token bytea) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
    PERFORM FROM payonce.idempotency_records
    WHERE key_hash = record_key AND owner = token AND state = 'running'
    FOR SHARE;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'the attempt no longer owns its record' USING ERRCODE = 'PO001';
    END IF;
END
$$;
CREATE FUNCTION payonce.river_job_state_in_bitmask(bitmask bit, state payonce.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE payonce.action_items (
    action_id uuid NOT NULL,
    "position" integer NOT NULL,
    subject text NOT NULL,
    source text NOT NULL,
    result text DEFAULT ''::text NOT NULL,
    detail text DEFAULT ''::text NOT NULL
);
CREATE TABLE payonce.actions (
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    id uuid NOT NULL,
    kind text NOT NULL,
    done_by text NOT NULL,
    reason text NOT NULL
);
CREATE TABLE payonce.event_history (
    seq bigint NOT NULL,
    happened_at timestamp with time zone DEFAULT now() NOT NULL,
    attempt integer DEFAULT 0 NOT NULL,
    changed boolean DEFAULT false NOT NULL,
    source text NOT NULL COLLATE pg_catalog."C",
    event_id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    outcome text NOT NULL,
    error bytea
);
ALTER TABLE payonce.event_history ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME payonce.event_history_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE payonce.idempotency_leases (
    key_hash bytea NOT NULL,
    owner bytea NOT NULL,
    lease_until timestamp with time zone NOT NULL
);
CREATE TABLE payonce.idempotency_marks (
    record_created_at timestamp with time zone NOT NULL,
    marked_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    deadline timestamp with time zone,
    attempt integer NOT NULL,
    in_doubt boolean DEFAULT false NOT NULL,
    key_hash bytea NOT NULL,
    kind text NOT NULL,
    name text DEFAULT ''::text NOT NULL,
    call text DEFAULT ''::text NOT NULL
);
CREATE TABLE payonce.idempotency_records (
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    lease_until timestamp with time zone,
    rerun_until timestamp with time zone,
    expires_at timestamp with time zone,
    retention interval NOT NULL,
    attempts integer DEFAULT 1 NOT NULL,
    response_status smallint,
    effect boolean DEFAULT false NOT NULL,
    key_hash bytea NOT NULL,
    request_hash bytea NOT NULL,
    owner bytea,
    state text NOT NULL,
    scope text NOT NULL,
    route text NOT NULL,
    resource_id text,
    response bytea,
    CONSTRAINT state_is_consistent CHECK (
CASE state
    WHEN 'running'::text THEN ((expires_at IS NULL) AND (owner IS NOT NULL) AND (lease_until IS NOT NULL))
    WHEN 'finished'::text THEN ((expires_at IS NOT NULL) AND (response_status IS NOT NULL))
    WHEN 'released'::text THEN ((expires_at IS NULL) = effect)
    WHEN 'unknown'::text THEN ((expires_at IS NULL) AND effect)
    ELSE false
END)
);
CREATE TABLE payonce.idempotency_resolutions (
    key_hash bytea NOT NULL,
    resolved_at timestamp with time zone DEFAULT now() NOT NULL,
    attempt integer NOT NULL,
    state text NOT NULL,
    resolved_by text NOT NULL,
    reason text NOT NULL,
    CONSTRAINT idempotency_resolutions_state_check CHECK ((state = ANY (ARRAY['finished'::text, 'released'::text])))
);
CREATE TABLE payonce.idempotency_resource_ids (
    record_created_at timestamp with time zone NOT NULL,
    sweep_after timestamp with time zone NOT NULL,
    key_hash bytea NOT NULL,
    resource_id text NOT NULL
);
CREATE TABLE payonce.idempotency_resumes (
    record_created_at timestamp with time zone NOT NULL,
    tried_at timestamp with time zone,
    held_until timestamp with time zone,
    backoff bigint,
    hurried_at timestamp with time zone,
    held_attempt integer,
    tries integer DEFAULT 0 NOT NULL,
    key_hash bytea NOT NULL,
    request bytea
);
CREATE TABLE payonce.idempotency_steps (
    key_hash bytea NOT NULL,
    name text NOT NULL,
    attempt integer NOT NULL,
    finished_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    result bytea
);
CREATE TABLE payonce.migrations (
    version integer NOT NULL,
    oldest_code integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE payonce.payment_log (
    recorded_at timestamp with time zone NOT NULL,
    provider_time timestamp with time zone,
    deadline timestamp with time zone,
    provider_sequence bigint NOT NULL,
    amount bigint NOT NULL,
    "position" integer NOT NULL,
    payment_id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    reference text NOT NULL,
    operation text NOT NULL,
    currency text NOT NULL,
    note text NOT NULL,
    CONSTRAINT payment_log_amount_check CHECK ((amount >= 0))
);
CREATE TABLE payonce.payments (
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    stuck_at timestamp with time zone,
    amount bigint DEFAULT 0 NOT NULL,
    captured bigint DEFAULT 0 NOT NULL,
    refunded bigint DEFAULT 0 NOT NULL,
    refunding bigint DEFAULT 0 NOT NULL,
    version integer DEFAULT 0 NOT NULL,
    conflicted boolean DEFAULT false NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    state text DEFAULT ''::text NOT NULL,
    currency text DEFAULT ''::text NOT NULL,
    CONSTRAINT amounts_are_consistent CHECK (((refunded >= 0) AND (refunding >= 0) AND ((refunded + refunding) <= captured) AND (captured <= amount))),
    CONSTRAINT state_is_consistent CHECK (
CASE
    WHEN (state = ''::text) THEN (amount = 0)
    WHEN (state = ANY (ARRAY['pending'::text, 'authorized'::text, 'capturing'::text, 'failed'::text, 'canceled'::text])) THEN (captured = 0)
    WHEN (state = ANY (ARRAY['captured'::text, 'succeeded'::text])) THEN ((captured > 0) AND (refunded = 0))
    WHEN (state = 'partially_refunded'::text) THEN ((refunded > 0) AND (refunded < captured))
    WHEN (state = 'refunded'::text) THEN ((refunded > 0) AND (refunded = captured))
    ELSE false
END)
);
CREATE TABLE payonce.payout_log (
    recorded_at timestamp with time zone NOT NULL,
    provider_time timestamp with time zone,
    deadline timestamp with time zone,
    provider_sequence bigint NOT NULL,
    amount bigint NOT NULL,
    "position" integer NOT NULL,
    payout_id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    reference text NOT NULL,
    transfer text NOT NULL,
    currency text NOT NULL,
    note text NOT NULL,
    CONSTRAINT payout_log_amount_check CHECK ((amount >= 0))
);
CREATE TABLE payonce.payouts (
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    stuck_at timestamp with time zone,
    amount bigint DEFAULT 0 NOT NULL,
    held bigint DEFAULT 0 NOT NULL,
    paid bigint DEFAULT 0 NOT NULL,
    back bigint DEFAULT 0 NOT NULL,
    poll_turn bigint DEFAULT 0 NOT NULL,
    version integer DEFAULT 0 NOT NULL,
    conflicted boolean DEFAULT false NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    state text DEFAULT ''::text NOT NULL,
    currency text DEFAULT ''::text NOT NULL,
    CONSTRAINT amounts_add_up CHECK (((held >= 0) AND (paid >= 0) AND (back >= 0) AND (((held + paid) + back) = amount)))
);
CREATE TABLE payonce.processed_events (
    received_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    expires_at timestamp with time zone,
    lease_until timestamp with time zone,
    queued_at timestamp with time zone,
    replay_at timestamp with time zone,
    account_lock bigint,
    attempts integer DEFAULT 0 NOT NULL,
    ticket integer DEFAULT 0 NOT NULL,
    source text NOT NULL COLLATE pg_catalog."C",
    event_id text NOT NULL COLLATE pg_catalog."C",
    event_type text NOT NULL,
    status text NOT NULL,
    owner bytea,
    payload_hash bytea NOT NULL,
    payload bytea NOT NULL,
    CONSTRAINT only_done_expires CHECK (((status = 'done'::text) = (expires_at IS NOT NULL)))
);
CREATE TABLE payonce.river_job (
    id bigint NOT NULL,
    state payonce.river_job_state DEFAULT 'available'::payonce.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::payonce.river_job_state, 'completed'::payonce.river_job_state, 'discarded'::payonce.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::payonce.river_job_state, 'completed'::payonce.river_job_state, 'discarded'::payonce.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE payonce.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE payonce.river_job_id_seq OWNED BY payonce.river_job.id;
CREATE UNLOGGED TABLE payonce.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE payonce.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE payonce.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE payonce.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE payonce.river_notification_id_seq OWNED BY payonce.river_notification.id;
CREATE TABLE payonce.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE SEQUENCE payonce.standby_barrier
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER TABLE ONLY payonce.river_job ALTER COLUMN id SET DEFAULT nextval('payonce.river_job_id_seq'::regclass);
ALTER TABLE ONLY payonce.river_notification ALTER COLUMN id SET DEFAULT nextval('payonce.river_notification_id_seq'::regclass);
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('8ba0ee4a-f2c4-4ecf-8e58-d2a8018f9ff5', 1, 'f7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', '', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('f99f743e-a68e-4182-a936-fbab94c63e83', 1, 'a4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', '', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('06d32a0c-5a04-46e2-9bb2-12923786f3c6', 1, '6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', '', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('9766730f-cc4a-4b8b-9eaa-002d15421a4e', 1, '1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', '', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('9766730f-cc4a-4b8b-9eaa-002d15421a4e', 2, '6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', '', 'refused', 'it is finished');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('0702c4ad-f38b-4e41-a10b-9eef3e60891f', 1, '5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', '', 'failed', 'records: resolve: ERROR: new row for relation "idempotency_resumes" violates check constraint "broken" (SQLSTATE 23514)');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('0702c4ad-f38b-4e41-a10b-9eef3e60891f', 2, 'a6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', '', 'skipped', 'an earlier one failed');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('6a4e014e-63a4-41bc-bba3-9eda6bcf4de2', 1, '3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', '', '', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('5b3e640a-984c-46cf-bc18-872c2266af3a', 1, 'failed', 'replayed', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('756ed4f4-8c6a-4a7e-9c46-b20b833b3632', 1, 'retry', '14', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('96229002-5a32-4381-9462-b5da04e8f021', 1, 'drop', '15', 'done', '');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-29 07:53:44.252623+00', '2026-12-29 07:53:44.263957+00', '8ba0ee4a-f2c4-4ecf-8e58-d2a8018f9ff5', 'settle', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-29 07:53:44.266808+00', '2026-12-29 07:53:44.273734+00', 'f99f743e-a68e-4182-a936-fbab94c63e83', 'settle', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-29 07:53:44.275214+00', '2026-12-29 07:53:44.291193+00', '06d32a0c-5a04-46e2-9bb2-12923786f3c6', 'resolve', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-29 07:53:44.304856+00', '2026-12-29 07:53:44.315147+00', '9766730f-cc4a-4b8b-9eaa-002d15421a4e', 'resume', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-29 07:53:44.324388+00', '2026-12-29 07:53:44.332159+00', '0702c4ad-f38b-4e41-a10b-9eef3e60891f', 'resume', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-29 07:53:44.342579+00', '2026-12-29 07:53:44.342579+00', '6a4e014e-63a4-41bc-bba3-9eda6bcf4de2', 'resume', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-29 07:53:44.347483+00', '2026-12-29 07:53:44.35176+00', '5b3e640a-984c-46cf-bc18-872c2266af3a', 'replay', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-29 07:53:44.456599+00', '2026-12-29 07:53:44.461342+00', '756ed4f4-8c6a-4a7e-9c46-b20b833b3632', 'retry', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-29 07:53:44.463741+00', '2026-12-29 07:53:44.46498+00', '96229002-5a32-4381-9462-b5da04e8f021', 'drop', 'ops', 'asked');
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-29 07:53:32.835101+00', 0, false, 'sealed', 'done', 'delivery', 'duplicate', NULL);
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-29 07:53:32.838247+00', 1, false, 'sealed', 'failed', 'attempt', 'failed', '\x0204e2650c983034fed2e6b05497ac4ae4f98db9936dd423e9f10202d8b88680effe58149400e38e0a4aff9080e67100422b00a9b16ab4da6e2884665ffb05');
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-29 07:53:32.842275+00', 0, false, 'plain', 'done', 'delivery', 'duplicate', NULL);
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-29 07:53:32.844384+00', 1, false, 'plain', 'failed', 'attempt', 'failed', '\x016e6f20737563682077616c6c6574');
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-29 07:53:44.018346+00', 1, false, 'held', 'late', 'attempt', 'failed', '\x01636f6e7465787420646561646c696e65206578636565646564');
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-29 07:53:44.022113+00', 0, false, 'held', 'late', 'delivery', 'held', NULL);
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-29 07:53:44.345818+00', 1, false, 'replayed', 'failed', 'attempt', 'failed', '\x016e6f20737563682077616c6c6574');
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-29 07:53:44.350885+00', 0, false, 'replayed', 'failed', 'replay', 'requested', NULL);
INSERT INTO payonce.idempotency_leases (key_hash, owner, lease_until) VALUES ('\x78e3866b4d0b79e2f5a82b2f3fff8460ede2d220b573ccf097b36f3095245f17', '\xad97cf6e1740902fffbfab0ef262d38f00000084', '2125-12-05 07:53:32.791071+00');
INSERT INTO payonce.idempotency_leases (key_hash, owner, lease_until) VALUES ('\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', '\xc046fada0bd59d6dec28af29a6b02c7b00000084', '2026-12-29 07:53:43.860908+00');
INSERT INTO payonce.idempotency_leases (key_hash, owner, lease_until) VALUES ('\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', '\xbe2f5cc1eb428a00b93b435eb5a4460f00000084', '2026-12-29 07:53:40.873671+00');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:33.783209+00', '2026-12-29 07:53:33.86201+00', '2026-12-29 07:55:33.859206+00', 1, true, '\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.668931+00', '2026-12-29 07:53:39.673798+00', '2026-12-29 07:55:39.670273+00', 1, true, '\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.677898+00', '2026-12-29 07:53:39.682235+00', '2026-12-29 07:55:39.679166+00', 1, false, '\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', 'step', 'send', 'own');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.686591+00', '2026-12-29 07:53:39.695271+00', '2026-12-29 07:55:39.689703+00', 1, false, '\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.712619+00', '2026-12-29 07:53:39.720531+00', '2125-12-05 07:53:39.712619+00', 1, false, '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', 'window', '', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.712619+00', '2026-12-29 07:53:39.720947+00', '2026-12-29 07:55:39.716129+00', 1, false, '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', 'step', 'send', 'never');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.730152+00', '2026-12-29 07:53:39.745992+00', NULL, 1, false, '\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', 'step', 'settle', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.747366+00', '2026-12-29 07:53:39.752271+00', '2026-12-29 07:55:39.748029+00', 1, true, '\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.598618+00', '2026-12-29 07:53:39.757442+00', '2026-12-29 07:55:49.603624+00', 1, false, '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', 'unmarked', '', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.598618+00', '2026-12-29 07:53:39.763037+00', '2026-12-29 07:55:39.758696+00', 2, true, '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.767418+00', '2026-12-29 07:53:39.772447+00', '2125-12-05 07:53:39.767418+00', 1, false, '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', 'window', '', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.767418+00', '2026-12-29 07:53:39.772549+00', '2026-12-29 07:55:39.771765+00', 1, true, '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', 'step', 'send', 'once');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.84471+00', '2026-12-29 07:53:39.851578+00', '2026-12-29 07:55:39.848752+00', 1, true, '\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.852466+00', '2026-12-29 07:53:39.85424+00', '2026-12-29 07:55:39.853089+00', 1, true, '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.852466+00', '2026-12-29 07:53:40.863355+00', NULL, 1, false, '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', 'revived', '', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.774225+00', '2026-12-29 07:53:39.780253+00', '2125-12-05 07:53:44.25534+00', 1, false, '\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', 'window', '', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.784455+00', '2026-12-29 07:53:39.796909+00', '2026-12-29 07:53:42.788975+00', 1, false, '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', 'step', 'send', 'never');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-29 07:53:39.784455+00', '2026-12-29 07:53:39.796565+00', '2125-12-05 07:53:44.267248+00', 1, false, '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', 'window', '', '');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.650842+00', '2026-12-29 07:53:32.652573+00', '2125-12-05 07:53:32.650842+00', NULL, '2125-12-05 07:53:32.652573+00', '867240:00:00', 1, 201, false, '\xbc770b2df738a73b4fec0bdcb0659048ac05777c82f368876e1ce37acb42e2d0', '\x01ccbe45f2fecd8132742b9da353bd8555fd9b105e015e8bac0f21ad7af583469b', '\x206d15fb47a2692fbc12f68777b97ac400000084', 'finished', 'alice', 'POST /pay', NULL, NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.669496+00', '2026-12-29 07:53:32.67154+00', '2125-12-05 07:53:32.669496+00', NULL, '2125-12-05 07:53:32.67154+00', '867240:00:00', 1, 201, false, '\xa3894face14734a492b18b9d1b9811c2719a3cf92210d54a67ac4752bdd5335d', '\x01d37ef8b444584ebffc2fbe9fd063a99db83253eb019f900c141f5679d1212b0b', '\xe97efb7e89a66397b4481c49b052a6c700000084', 'finished', 'alice', 'POST /pay', NULL, '\x0101020c436f6e74656e742d547970650119746578742f706c61696e3b20636861727365743d7574662d38084c6f636174696f6e010a2f7061796f7574732f3107706169642000ff');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.681673+00', '2026-12-29 07:53:32.683173+00', '2125-12-05 07:53:32.681673+00', NULL, '2125-12-05 07:53:32.683173+00', '867240:00:00', 1, 201, false, '\x839da437acd4915fe682f9370a1792c071f2514e5364590043fa548e706b7cf5', '\x01bc6585320e4a89d3b41890ca9566d1346414ae50e0bb4d1fa00181f797928484', '\x75080ee49d6d2b3a02732724375ab0bb00000084', 'finished', 'alice', 'POST /pay', NULL, '\x0204e2650c983034fefa551a71494bf52c196ee8285d6c5066df6b5e6d33565bc500510b765e962c50d5cd3848d1ba6f2e4af08b3af436a8b3a78c1f3b380ca2fb8ab42abc95758a649adae28ff1c0dd12bb9705d07877794e27e7a878946da5f704862f238b7e6cd40e1cdbc68c3d7a1a20298405c48c49');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.69642+00', '2026-12-29 07:53:32.698225+00', '2125-12-05 07:53:32.69642+00', NULL, '2125-12-05 07:53:32.698225+00', '867240:00:00', 1, 201, false, '\x1c88a3d1c43582a431dd5236d59824b1acd5916fe24853d67298451f15603d55', '\x012bc7ee382f5e46cc678a976f1da5a079be4e8645e784cc36cfaf7c3c4b8363b8', '\x830f2460604a138c0cdb025c15e3244900000084', 'finished', 'alice', 'POST /pay', NULL, '\x0102020c436f6e74656e742d547970650119746578742f706c61696e3b20636861727365743d7574662d38084c6f636174696f6e010a2f7061796f7574732f3100');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.712838+00', '2026-12-29 07:53:32.719185+00', '2125-12-05 07:53:32.712838+00', NULL, '2125-12-05 07:53:32.719185+00', '867240:00:00', 1, NULL, false, '\xd17ecd369bb132e40df2856c6a9b49ebb188ef0c3a95b9dbb9a8044abb522986', '\x0164de5bb981dc3fb9ffc3e9efb762df29bed45838a080680cba8350fb8abd2b60', '\xa7cc5b3f66a865bcfae8c5734051670400000084', 'released', 'alice', 'POST /pay', NULL, NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.731403+00', '2026-12-29 07:53:32.74056+00', '2125-12-05 07:53:32.731403+00', '2125-12-05 07:53:32.731403+00', NULL, '867240:00:00', 1, 502, true, '\x67faf3d3d173fcc357133cb908f7da6df4625cc18a70d07d9fddb6930a6206d7', '\x011d0a975a83bbd5158037ebbb2738034f8493c30493e0b2226365cd51e3533d7d', '\xb2b434ab47488ce32adde85e4fb0992800000084', 'released', 'alice', 'POST /pay', 'po_1', '\x0204e2650c983034feb9cd53d5e31e4d8b11907b0a2a7b578aa12c40babb35540f0101da0c26f2e36872eac8c575de4edca404c4');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.751215+00', '2026-12-29 07:53:32.752606+00', '2125-12-05 07:53:32.751215+00', NULL, NULL, '867240:00:00', 1, 502, true, '\x4b888a90003ca16fbba6e802c185e7a70cfa80ce1d908d1f10b35b30d6adbcb6', '\x01998713b680cfce778c89737bb9c73be3d797eb2a5dfa7b84acf8884c37c42bd9', '\xf999966daaeb515b203ff811672c4c8400000084', 'unknown', 'alice', 'POST /pay', NULL, '\x0101020c436f6e74656e742d547970650119746578742f706c61696e3b20636861727365743d7574662d38084c6f636174696f6e010a2f7061796f7574732f3107706169642000ff');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.753864+00', '2026-12-29 07:53:32.770502+00', NULL, NULL, '2125-12-05 07:53:32.770502+00', '867240:00:00', 1, 201, true, '\x2d744f5113683afc37418eb3121a730fcfba3f1b57ce1590b7b03c7d7f96df79', '\x01b80b52809ccb9f65d813c42bb128d7677c600a774230a2fc407a787c4ac11cfe', NULL, 'finished', 'alice', 'POST /pay', NULL, '\x01010007706169642000ff');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.75751+00', '2026-12-29 07:53:32.775927+00', NULL, NULL, '2125-12-05 07:53:32.775927+00', '867240:00:00', 1, NULL, false, '\x94917ecdab64239f401c3790016a4136fb3773f308b87634e1e2e071c5f41f35', '\x0115678cee3c8dde1a7f83b74f927dd7df0a85c856c40b4ed3afc5e6e4203ec7dc', NULL, 'released', 'alice', 'POST /pay', NULL, NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.791071+00', '2026-12-29 07:53:32.791071+00', '2026-12-29 07:53:32.827401+00', NULL, NULL, '867240:00:00', 1, NULL, false, '\x78e3866b4d0b79e2f5a82b2f3fff8460ede2d220b573ccf097b36f3095245f17', '\x01946d371f7a471d0f450a1dfdac6e3e10ad62ec1ae761819b800ceac99b4e358a', '\xad97cf6e1740902fffbfab0ef262d38f00000084', 'running', 'alice', 'POST /pay', 'po_1', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.807163+00', '2026-12-29 07:53:32.807163+00', '2026-12-29 07:53:32.827401+00', NULL, NULL, '867240:00:00', 1, NULL, false, '\x6a4142e7c3dd9a62d491e7e59b0f6d252f5a2adfa0ba427b5221f794524eafd5', '\x01ddc8d7d2019ec21b3dd3e119c98a9c73d9c161f72f27420f8dfc94b3802c1c4b', '\xc15fb2bed93c0bf80f9b10df524b0cf200000084', 'running', 'alice', 'POST /pay', 'po_1', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:32.821493+00', '2026-12-29 07:53:32.821493+00', '2026-12-29 07:53:32.827401+00', '2125-12-05 07:53:32.821493+00', NULL, '867240:00:00', 1, NULL, false, '\x402c96f676e8fea64b71ca104037626f3e9d5c6845d501f23cb0afc9f9704aab', '\x01c24025294c84e5bab026c3b915cb3a2d411b02ae8baeacce5fc10ae64452e8e1', '\xb949fce59ae14037d8479bc2d16a32b800000084', 'running', 'alice', 'POST /pay', 'po_1', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.686591+00', '2026-12-29 07:53:39.699675+00', '2026-12-29 07:53:54.686591+00', '2125-12-05 07:53:39.686591+00', NULL, '867240:00:00', 1, 502, true, '\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', '\x018afba33277f6ca2df1fb94ceffb55f3d0927571f7183719a9ddcd6ca07e5b303', '\x629b92515aaa09917eae1de6edb708f800000084', 'released', 'alice', 'POST /pay', 'po declined', '\x0204e2650c983034fe3e9ac182815c8dc567e7c25797ea994dddeb550d56403820cfeb70040d37da14001f6c3aa7121111934a0a07d348db4d19bf19f910c3c3c9e636ad942dc58b0fa79caa9d40a514358e877283240047fe63f2d6404d26b3fe237845c618b6a39847011990e951ee76290b8fa4c25e25c98b4a');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:33.783209+00', '2026-12-29 07:53:33.864147+00', '2026-12-29 07:53:48.853687+00', '2125-12-05 07:53:33.783209+00', NULL, '867240:00:00', 3, 502, true, '\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', '\x01c266a1ff536cfd00eea64f7b06e7cecb8ac2b0e98fa59d575cf03a87ae88126a', '\x8317644856d04eae57880526488fb96900000084', 'released', 'alice', 'POST /pay', 'po tried', '\x0204e2650c983034feae5af0aa618d1ee4f8cf8301c223616069f6a728deff4f239cc6cdf170f5e6f468388833c46192e196bf583e94d7d82d19a8ea6e98dc67a60204e90dca0e170f90df1515b6a06da84fd7f8da1910cbd36c1b20290acc121af033d8feb87ea30e8ecd6acaddd314780a11dee0aa4e2e10bca7');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.712619+00', '2026-12-29 07:53:39.722065+00', '2026-12-29 07:53:54.712619+00', NULL, NULL, '867240:00:00', 1, 502, true, '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', '\x01712c9afb9bc73846699c2a8c571cb721e58622e3b2c62be42c47ae4feb3389ab', '\x5812573eb6c00b23d7fc361a09dccc4a00000084', 'released', 'alice', 'POST /pay', 'po not sent', '\x0204e2650c983034fedf848edeb24c12c5b3e6058ed782fefead8c3ea0afbced5d91cf5224563907ae3709787d6deb37a49e1922b24efe73f8674c9a08ee9be6ec6b2b972dc91d80c843d671d71e32abba1865321f5756824d84da7715c9da80087689e82240b33f55bcdd4579c78b585054940c16d2efb2ff270c');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.784455+00', '2026-12-29 07:53:44.267248+00', NULL, NULL, NULL, '867240:00:00', 1, 502, true, '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', '\x01db437f599e1cd8465ce57da9a7a8758c5bec123b02cf3eab55ca051ba6942c5e', NULL, 'released', 'alice', 'POST /pay', 'po never happened', '\x0204e2650c983034fe24abcac281d20587f4130c83b5681ef8cb4230ec842d234647bc5328a4b53b4c474deaf63dca0896607b961144856412cd72ffb5f02adadcacdd1197f56289b64a9baa156c7cd64aa0d0b338d19ffb724ea69c614917650c0206584b5526be66bb4d9cf26d9ba7db3c4630e610be1762da83');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.668931+00', '2026-12-29 07:53:39.67414+00', '2026-12-29 07:53:54.668931+00', '2125-12-05 07:53:39.668931+00', NULL, '867240:00:00', 1, 502, true, '\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', '\x016c2c755a768812d88244eb713fd517ae63c5fd57230c50d2ffc96ded5b015232', '\xf011e1fa3da5be8486331e521a23fd8900000084', 'released', 'alice', 'POST /pay', 'po in doubt', '\x0204e2650c983034fee4c5228f358139bc3cf7309a58226b5d459a472e412beaa6bdde9935c44c53434c6eef3d46a4cc398a3b0f094964adf99bb029b16068759a9e9aaf0af8b9a2ad306b1dd2ca1615e58b3ed6b7d6ae8a4bb8ed5e4904b01253374e4265d84f645ab1874d76dad7c3c22a140cdb4914fa88c904');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.677898+00', '2026-12-29 07:53:39.68269+00', '2026-12-29 07:53:54.677898+00', '2125-12-05 07:53:39.677898+00', NULL, '867240:00:00', 1, 502, true, '\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', '\x01bbae770edebb64ee4625d0139a1e3e2126b7ee64b209790d4406e245b62ef1eb', '\xff5c2cc079bccd9ce0809ce4331a4f1a00000084', 'released', 'alice', 'POST /pay', 'po own', '\x0204e2650c983034feecb2be7f12786325f185a58ad2724cd9c3e2d8b7acbe3eb2cde66639b1a89ffab8343e766d78e22f7e1638a40363ecf5bacb204300ce7af21427a473dd95bbe27ee05893b30f1c5cd69c1f1952bcad2b740f0798b3a2caa1e230fa00f1d683eb0981951767aadaf423c5e47f269d03fadb2e');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.730152+00', '2026-12-29 07:53:39.74576+00', '2026-12-29 07:53:54.730152+00', '2125-12-05 07:53:39.730152+00', NULL, '867240:00:00', 1, 502, true, '\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', '\x0147ee0bef534fe458fef0c5cb96775a6453f5086b070afe41957be90ee262ca19', '\x9358f101d3e7a94c7bbede264d54c35000000084', 'released', 'alice', 'POST /pay', 'po unsettled', '\x0204e2650c983034fe396705bfc3f69e4dec51a5b477617ad96aa05d05ee8b0ec3f9a7a0962c1c9e00c66f7cde0fc4290520aa75091cc193e103f91179c5e8dabaae8f5217b410041ec07f8ae2f6ee7bccdc7b65921d5f9e0bd550bb1eae4dbc000d820b2b2fba9972e307169c16aaf0216a141c98050b92d4eebc');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.747366+00', '2026-12-29 07:53:39.752613+00', '2026-12-29 07:53:54.747366+00', '2125-12-05 07:53:39.747366+00', NULL, '867240:00:00', 1, 502, true, '\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', '\x01b3bdb1fc8ee338571a8b26c721c37a925117b7cb9394171cbe1436de4e53ccf4', '\xa56dcf2a7b449123c338b44fe93301fc00000084', 'released', 'alice', 'POST /pay', 'po hurried', '\x0204e2650c983034fe575772cdbd3a07a47e7d204b2e2277ea88b5bc045db8982dc0b916af2db50c1dda646b6e7544b5662dcbc1e90093dad4a84d53b55758dd07dc638b18bdcb55bb544a44910594fbf4ff440123fe42e94594fab17cc3d90aeb49814d08374a155fed7324f1caaf06c92338ee32c56fc21fe30f');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.598618+00', '2026-12-29 07:53:39.763415+00', '2026-12-29 07:53:54.75726+00', '2125-12-29 07:53:39.608901+00', NULL, '867240:00:00', 2, 502, true, '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', '\x01e91765b60f437e65356d817b37478ba49cb888c15d764a4847b0770657ee55c3', '\xf288655119738738f95ec6dad3c9a11300000084', 'released', 'alice', 'POST /pay', 'po unmarked', '\x0204e2650c983034fe470b6ee50e00a4a65f8c327a36e72a1ad97feecd3c9da933bcf38638888453c5f77ebe3339b76b122046a55d803943c5d870a44d830c16099d12e02c30131dfb4a5f7eab0900ce736ae6052a7f4e7cf41625ea1d21de36f337881ed63942c5dd4324b8cb86df9ead1d246d806c149fdc9ab0');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.767418+00', '2026-12-29 07:53:39.772944+00', '2026-12-29 07:53:54.767418+00', NULL, NULL, '867240:00:00', 1, 502, true, '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', '\x011ccc5f79cbd90768fd9a3074673a29718c82225d2132914818be5a4fb868d9be', '\x4aeed5e213c07c039bca7de7fa3e903100000084', 'released', 'alice', 'POST /pay', 'po once', '\x0204e2650c983034fe915e8363afe2033b4ce1d05f2885cb45c94fcfe5557fabe7f98ba1a271a6174c7b63b51a7ae847d291355a087bc2cc4171ee5b96f96de780630109e77c35b3e0a1930013afab93d50ee9c32c86ede204bafe2889ffcf17598a93b61c748eaaf559340be10ccf07e6ba58a76d8f86713e3675');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.764372+00', '2026-12-29 07:53:44.276895+00', NULL, NULL, '2125-12-05 07:53:44.276895+00', '867240:00:00', 1, NULL, false, '\x6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', '\x01059fec75a59df607c9aa3ee955f8a609aff030f7f6dcd3c1ccaa2311874428ed', NULL, 'released', 'alice', 'POST /pay', 'po resolved', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.811019+00', '2026-12-29 07:53:39.825539+00', '2026-12-29 07:53:54.811019+00', '2125-12-05 07:53:39.811019+00', '2125-12-05 07:53:39.825539+00', '867240:00:00', 1, 201, false, '\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', '\x01b676ef6531d7f0c74db998cdd9d43f7c3b5bdcdaebe7e1d8067989d8f18cba8f', '\x9e25e411d5e6d41d1a35d1c7231ebdbc00000084', 'finished', 'alice', 'POST /pay', 'po paid', '\x0204e2650c983034fe78981d90ebb448396ae2413944a86b90f002886c136a134f5d469d27ee8909138c26e76db70ae29fa8b3795fb5ce95d52d2cc0ed30ab08bcaac4af2115f6fedb450df46b17cc7c098287597ec059548e8364e73720395ffceaa20a9b4467ea40bbee4bccc280b20807d362ce6f2991435a7f6ee229bb');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.84471+00', '2026-12-29 07:53:39.84471+00', '2026-12-29 07:53:42.84471+00', '2125-12-05 07:53:39.84471+00', NULL, '867240:00:00', 1, NULL, false, '\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', '\x0141bc8d0d5b47e92836f2e926411b776d287ffcb67838685fd9c51e36f1182851', '\xc046fada0bd59d6dec28af29a6b02c7b00000084', 'running', 'alice', 'POST /pay', 'po died in its call', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.852466+00', '2026-12-29 07:53:39.852466+00', '2026-12-29 07:53:40.872961+00', '2125-12-05 07:53:39.852466+00', NULL, '867240:00:00', 1, NULL, false, '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', '\x013db3c4ce97d4b933fad5f98cfd58f4af85a80e6f1ef77d2c3ce202afd5f77cf3', '\xbe2f5cc1eb428a00b93b435eb5a4460f00000084', 'running', 'alice', 'POST /pay', 'po revived', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:39.774225+00', '2026-12-29 07:53:44.25534+00', NULL, NULL, NULL, '867240:00:00', 1, 502, true, '\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', '\x01ce97b3d41196366c1c129dfb9204adcfd2f4b6b713893dbe4e2dee6bde5ddd11', NULL, 'released', 'alice', 'POST /pay', 'po given its result', '\x0204e2650c983034fec2cb72cfa933365b64943e371218361d9c7b6099bdbc9b11516fa14561b4584fe81528b97ea63bd629f97eaf5cacccb2b223054327f092083c62a75fcb364764ef0d9de23525e9221af639e721e0514aaf7b6a6df3b03b7546c4905c725eb57845c13cdba575bd9e9a1ed21026bdd3eaf4e0');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:43.933675+00', '2026-12-29 07:53:43.933675+00', NULL, NULL, '2125-12-05 07:53:43.933675+00', '867240:00:00', 0, 410, false, '\x864a2db94b8a3372bd5385272d29178925aecde19ac0cf2530c055887bf4a605', '\x017061796f6e63653a2074686973206b6579207761732063616e63656c65642e20', NULL, 'finished', 'alice', 'DELETE *', NULL, NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:43.916184+00', '2026-12-29 07:53:43.943173+00', '2026-12-29 07:53:58.916184+00', NULL, '2125-12-05 07:53:43.943173+00', '867240:00:00', 1, 410, false, '\xee41427c3c5d857588979f137db4127db5fae87f5a1a8b5aa5b78d4464d2c95b', '\x017061796f6e63653a2074686973206b6579207761732063616e63656c65642e20', NULL, 'finished', 'alice', 'POST /pay', NULL, NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-29 07:53:43.971173+00', '2026-12-29 07:53:43.976105+00', '2026-12-29 07:53:58.971173+00', NULL, NULL, '168:00:00', 1, 502, true, '\x94426f05296e83d8e66c74a3e4bfd57129d0a0fe973e9d6cdc7f9c6c6dc13d89', '\x01d89212d7a591f7387d7ee1b60109241101d572e5346941c1e5512fa69841898a', '\x5173d858491a5fd01940d8f5646297f200000084', 'unknown', 'alice', 'POST /refund', NULL, '\x01010000');
INSERT INTO payonce.idempotency_resolutions (key_hash, resolved_at, attempt, state, resolved_by, reason) VALUES ('\x2d744f5113683afc37418eb3121a730fcfba3f1b57ce1590b7b03c7d7f96df79', '2026-12-29 07:53:32.770502+00', 1, 'finished', 'ops', 'paid');
INSERT INTO payonce.idempotency_resolutions (key_hash, resolved_at, attempt, state, resolved_by, reason) VALUES ('\x94917ecdab64239f401c3790016a4136fb3773f308b87634e1e2e071c5f41f35', '2026-12-29 07:53:32.775927+00', 1, 'released', 'ops', 'not paid');
INSERT INTO payonce.idempotency_resolutions (key_hash, resolved_at, attempt, state, resolved_by, reason) VALUES ('\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', '2026-12-29 07:53:44.25534+00', 1, 'released', 'ops', 'step "send" was given its result: asked');
INSERT INTO payonce.idempotency_resolutions (key_hash, resolved_at, attempt, state, resolved_by, reason) VALUES ('\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', '2026-12-29 07:53:44.267248+00', 1, 'released', 'ops', 'step "send" never happened: asked');
INSERT INTO payonce.idempotency_resolutions (key_hash, resolved_at, attempt, state, resolved_by, reason) VALUES ('\x6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', '2026-12-29 07:53:44.276895+00', 1, 'released', 'ops', 'asked');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:33.783209+00', '2125-12-05 07:53:33.78899+00', '\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', 'po tried 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:33.783209+00', '2125-12-05 07:53:33.78899+00', '\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', 'po tried 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.668931+00', '2125-12-05 07:53:39.670494+00', '\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', 'po in doubt 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.668931+00', '2125-12-05 07:53:39.670494+00', '\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', 'po in doubt 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.677898+00', '2125-12-05 07:53:39.679245+00', '\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', 'po own 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.677898+00', '2125-12-05 07:53:39.679245+00', '\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', 'po own 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.686591+00', '2125-12-05 07:53:39.690768+00', '\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', 'po declined 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.686591+00', '2125-12-05 07:53:39.690768+00', '\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', 'po declined 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.712619+00', '2125-12-05 07:53:39.714545+00', '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', 'po not sent 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.712619+00', '2125-12-05 07:53:39.714545+00', '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', 'po not sent 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.730152+00', '2125-12-05 07:53:39.734689+00', '\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', 'po unsettled 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.730152+00', '2125-12-05 07:53:39.734689+00', '\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', 'po unsettled 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.747366+00', '2125-12-05 07:53:39.747955+00', '\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', 'po hurried 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.747366+00', '2125-12-05 07:53:39.747955+00', '\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', 'po hurried 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.598618+00', '2125-12-05 07:53:39.757938+00', '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', 'po unmarked 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.598618+00', '2125-12-05 07:53:39.757938+00', '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', 'po unmarked 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.764372+00', '2125-12-05 07:53:39.764865+00', '\x6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', 'po resolved 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.764372+00', '2125-12-05 07:53:39.764865+00', '\x6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', 'po resolved 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.767418+00', '2125-12-05 07:53:39.767878+00', '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', 'po once 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.767418+00', '2125-12-05 07:53:39.767878+00', '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', 'po once 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.774225+00', '2125-12-05 07:53:39.7783+00', '\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', 'po given its result 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.774225+00', '2125-12-05 07:53:39.7783+00', '\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', 'po given its result 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.784455+00', '2125-12-05 07:53:39.791351+00', '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', 'po never happened 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.784455+00', '2125-12-05 07:53:39.791351+00', '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', 'po never happened 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.811019+00', '2125-12-05 07:53:39.820053+00', '\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', 'po paid 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.811019+00', '2125-12-05 07:53:39.820053+00', '\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', 'po paid 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.84471+00', '2125-12-05 07:53:39.846428+00', '\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', 'po died in its call 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.84471+00', '2125-12-05 07:53:39.846428+00', '\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', 'po died in its call 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.852466+00', '2125-12-05 07:53:39.85305+00', '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', 'po revived 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-29 07:53:39.852466+00', '2125-12-05 07:53:39.85305+00', '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', 'po revived 2');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:33.783209+00', '2026-12-29 07:53:33.867689+00', NULL, 1000, NULL, 2, 2, '\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', '\x0204e2650c983034fecbd233de1be70a1ac9c1a24cc5fb2ba15387dffa682e4edb0f74222f67eb5dffadc15413a911c3a45e9c91a2ee47edbacd8c6aa39215bc357e6c0d6d3aa8e66fba3223622c401042a7fa68fc14530b9694807393dd0ef7f9c60c5e4fab1ff87b57013f2562fad3b47bdea71a352fd5997fe8763566d7070147ea8ef6cc19b6273bb570129925146184aece5c4ae4');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.668931+00', NULL, NULL, NULL, NULL, NULL, 0, '\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', '\x0204e2650c983034fe95ad7c989182c8bb1833ada1ee9f13f63e168ec83c9f16da489846cb25ecf39d609d39d2a492d27ead70a3b732924e0db46d65605f33f519725fa771621d21fe5a9ba7f36074a1a44eb5c5e9557d8903fe6aa5e238bab31556446170bd423de48b40f59ed2b9c0f41cfd1508f563a3b5c1ba3b8f155a02fff69c19ee3b38447e9e63d0bc6da57127d091a670be42c57b12');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.677898+00', NULL, NULL, NULL, NULL, NULL, 0, '\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', '\x0204e2650c983034feb45e46d670330a7e758a9dc76f507eae54302ac688e22af6bacec068000e7e52be0caadb9a3cac551154bd5b3581aba0f3008ecd14bffba15865077596a9ed7ba8b426f6e0c76e889229f8f6a49a9257901cefd99c4e4698dc44431a5b28a471e24529c8c3251127972cd334be21e9612dadc4a719bc2121e2d42d5800f7449114745bcca3067429499bcd59663ad44eff993f');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.686591+00', NULL, NULL, NULL, NULL, NULL, 0, '\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', '\x0204e2650c983034fe2c504b47c8f06705812241ed6daa8bccb1177d3658a1d54ccfe64d23da378ef77199977775ea34fba6c3abca53b909521626205aa1250d3f2a516301a08fd81e74233411082e5b6fffb185e0ec49ff806bb23ea39c812d0f431f9d75cf014fc716a4c870468931dc621f823e9ed758b83d4d21c7d3e0d040373403dbf43ef2b805caf200071c59f036d9a1ba6b59f05b82');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.712619+00', NULL, NULL, NULL, NULL, NULL, 0, '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', '\x0204e2650c983034fe613771b0a79d0861e71430bd51c154eb529647c5a616676f6b2c2c807ed6d9d637be476b3e1eeb4cd7fb178d2b8a87b3f695d25f6d17d64fc6d4843fb82091b57aee8e796363fd4c663a25e50418aadf4c6ca8ee13442eafc77e7c73e8a0c7e89b252a148c43bfb60874568155c8bb3696e1fac1daf4104a29955237e02f9657f1662aeb2dd12fc45cfc73c015e4164da01ba67ee85ac09077');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.730152+00', NULL, NULL, NULL, NULL, NULL, 0, '\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', '\x0204e2650c983034fe313110d08f7070fbc037be254e751e37daa206b84b5e8881438cd40c800fba11718a9d423c45cb95ccefea286d1e57ee0881e0ab9184e4a185639d5b98915f80dc3fe33052237051d537f1f72a970971ba331cb922dfdea56c74d56e70dfd3bdd4ae2489280f6bd39277b86a9a0fb568748043c049125bf506c6af19210f6da664c8cae42d43978ef0d263e23d918587cb88');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.598618+00', NULL, NULL, NULL, NULL, NULL, 0, '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', '\x0204e2650c983034fe169f74ebcab569745340b4ec61a2eea8e61af910e36450db4f4f5cadab3d8ce77dad9ea22e654cabbe99b19eea715c100116ab6e513f865fe000d7f40a471dae10367c8e24faa8005c0ed8167bf16499a7727b2b7a76f793e32342e2d70fb15b6afff858b43c0a182dbb30c6817162d1f765ba00247b76f2b4acecffa0ce96f1d8e70f43959871ca87340ac3dc713c690a');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.767418+00', NULL, NULL, NULL, NULL, NULL, 0, '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', '\x0204e2650c983034fe525f8179f031487f0abb85e672c6271e413c1ed7057c74f3d9f10311b5f046b79cd027ab65b32618f0cc02445715280f0e544822206f01a98ba91e790bfcb4999958fa98e82633db559114a82f9631f9ded74f26c0f59c43d648dad06e9589b359fe3f9353df4d4b363c055aa35582e9c469023debb12b830db43a3b1e71dce772bad774076180173c8b4cfac036ee43e87f70abf2');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.84471+00', NULL, NULL, NULL, NULL, NULL, 0, '\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', '\x0204e2650c983034fec3f71f894d11e29291ca99edf78462bcfab4136edfeb02ae37b23c42cac863948358fcbf6f03eb713597ebd42209c9cebb811e92d592d836daa4ffe28c5ee569492ef04e7ef509262b418f64fd6ba0119caba07f1f57109509397cb0852b31d7cb7720fb855b740808df07a760b22a71fd8a16898ab915b1798715b815cc6ab32fa0a459ee9e5d69d427f5bfefe22582561904c0f3f128e4fc');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.852466+00', NULL, NULL, NULL, NULL, NULL, 0, '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', '\x0204e2650c983034fe05f66bea6b0a0246967f4ed1641e8003b54606e004d6a552ccb5504810114b881bb4c3028ca394ff6f47b6d0c5ca5da67ded5136d83a62ba646f852debe2d9480aeaca70a521d90260a991f6981c2bdb1086a2f4d8a2d3d437ce53f4f9c11c52d472db11f2774b3b8242a3a32c73f391b4eb325150a77481f047f87f5ea87c26733fe23356d8463f42951813822ac82b');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:43.971173+00', '2026-12-29 07:53:43.995916+00', '2026-12-29 07:53:58.995916+00', 1000, NULL, 1, 1, '\x94426f05296e83d8e66c74a3e4bfd57129d0a0fe973e9d6cdc7f9c6c6dc13d89', NULL);
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.774225+00', NULL, NULL, NULL, NULL, NULL, 0, '\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', '\x0204e2650c983034fedcd91864069e4317be8b5941f18d81a24d0cf2e878468d4b1969800590fbce34a0f5b7fd3443919fa496cc053b4475a5237284e569bcb63c86f4dad3109806f19094fff028490acb955862dab986ba57a412f562dd4d176425314327424ce448d4a8607495e3252a24bfed44464be1b20bc63af07c0d48fbb758e2e130c84690ba8b78a40f15f0f627da351a0ef25aea4824de77c8fa4a4ff1a088a3761906b029');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.784455+00', NULL, NULL, NULL, NULL, NULL, 0, '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', '\x0204e2650c983034fe890343626a742277a54cc75cbbdcde48ec92a7416a16e381b4e59ec0c4bdaac1384440f45a6ce6ba26c166bcbf4c883f0cfc0618833e91453f54f4fa07d67a652b4c49ea57f74156b11da3886447bf35901eb8f218596a2d8e2f34be4095d013a6ad5a2f73f19e4a42567493cd1575b69a4959d4db785f6b07503a2e0c2df6d98ee7da4c66021e3efd0cdc5d5f3bb81ba486faf28b409e6c42e9b8e01b754b');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-29 07:53:39.747366+00', NULL, NULL, NULL, '2026-12-29 07:53:44.310165+00', NULL, 0, '\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', '\x0204e2650c983034fe2ab073eb28e4e742d1d3ca1dc4cf9ff109368e85999d6d72352527c0ae18e1648627f5713ae5ec01c25db1a5ebf6adcbeff819f23f43df6297c192d8ee2a4c0ee31b14cdb931eea7dc27480f1e2f6f0c1b8dbf76998b6ee55e280606082888b0706ffd35430b53d9dac56e24a20a703e5b236d38369b625469500753077f5901037322b2de85947b03e1ec26293e74b6');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x67faf3d3d173fcc357133cb908f7da6df4625cc18a70d07d9fddb6930a6206d7', 'reserve', 1, '2026-12-29 07:53:32.739329+00', '\x0204e2650c983034fe0b2e80516a18d12ad9e65d2071177b8ce757ea134cd1b5b776f619e101e91e76928f1e82a3115f29db89dd104511');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x78e3866b4d0b79e2f5a82b2f3fff8460ede2d220b573ccf097b36f3095245f17', 'reserve', 1, '2026-12-29 07:53:32.796468+00', '\x0122706f5f3122');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x6a4142e7c3dd9a62d491e7e59b0f6d252f5a2adfa0ba427b5221f794524eafd5', 'reserve', 1, '2026-12-29 07:53:32.811519+00', '\x0122706f5f3122');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x402c96f676e8fea64b71ca104037626f3e9d5c6845d501f23cb0afc9f9704aab', 'reserve', 1, '2026-12-29 07:53:32.826238+00', '\x0122706f5f3122');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', 'reserve', 1, '2026-12-29 07:53:33.792903+00', '\x0204e2650c983034fe44ab2e51b1e1d8f33b35f4a17c16425751f36652f87b561f2fe846d786e6f65970ee2f8c626dc45452918fc5');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', 'reserve', 1, '2026-12-29 07:53:39.672235+00', '\x0204e2650c983034feb0c6ef50ba8ba6b4315fe2b6055bf644f42667d2273f5288bcbe9616d676287091f7ba837c11be3c356ca1c6');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', 'reserve', 1, '2026-12-29 07:53:39.681676+00', '\x0204e2650c983034fe4c659a644644a9874681f686f6ccb09673c66e88b8016e3eddad5cf888cbf61d6f3096bdbcc5f4aa467891f3');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', 'reserve', 1, '2026-12-29 07:53:39.693178+00', '\x0204e2650c983034feb883e98dbde19b1595bf32143e24273960d9cb21955e5ab3abdca23dd8ef537868adcccc352c8dad65840ee3');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', 'reserve', 1, '2026-12-29 07:53:39.716437+00', '\x0204e2650c983034fe98c142e575f10f36acac5a7d418d0a1afe762aea8a20a574edce08f4dc283b76e2450faede553298977e5989');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', 'reserve', 1, '2026-12-29 07:53:39.736831+00', '\x0204e2650c983034fe7da57b49964c7641e4f18670c2743e83eb4d373fe8417a339aaccd649a7aa534ce4bf83bd458687a37e89521');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', 'send', 1, '2026-12-29 07:53:39.744564+00', '\x0204e2650c983034feaf523aba808d89dbcf5450179f34f6d04e33dcde9688ffc501a26d7945ae24c0434057feb93cfd6624f880dbf917');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', 'reserve', 1, '2026-12-29 07:53:39.751658+00', '\x0204e2650c983034fe71a5e183accb5cc837afac4754cf9dc3d491ea5952a84665f234808a97c6aaa5603a8149bbba1c535e3dcb65');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', 'reserve', 2, '2026-12-29 07:53:39.761828+00', '\x0204e2650c983034fef9d3208ef1b79c107219105cd111baae725ea2ccf1dfd8bf070b16aeb1055b1590888151a1ee034081f1de89');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', 'reserve', 1, '2026-12-29 07:53:39.765307+00', '\x0204e2650c983034fe3663ca4e00dae8644600f919513b60105d3f6c10ffc81167a31a37312244e3e9ecc7bad28533012e0090ba41');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', 'reserve', 1, '2026-12-29 07:53:39.768275+00', '\x0204e2650c983034fe0aac550e0b05034b98493744f9f30b0806abfe23f4ccabc9bf5e6a8a90f63d07ac754ee31fdc04202515b7f3');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', 'reserve', 1, '2026-12-29 07:53:39.778818+00', '\x0204e2650c983034fe065b09602e26bfe753fb2ab0e9f25c710809946c1d3513cf1738afb74a50d5225230788e9b3acc4c4b2fee83');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', 'reserve', 1, '2026-12-29 07:53:39.793375+00', '\x0204e2650c983034fed943911f9c9181b6656ca9042e3267951cdebd17dd3ae200d58186424d896c1b0d112c324eff077a038d9f3b');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', 'reserve', 1, '2026-12-29 07:53:39.822029+00', '\x0204e2650c983034feffd4b3792590811ce99d79af9df3238a5adcc9f17ac78873a9d1b629d7bcdcbeada07884ce6649e4bc96d43e');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', 'send', 1, '2026-12-29 07:53:39.824057+00', '\x0204e2650c983034fe592efd5573ba914423f0021a8c492a1da0a3f12a334f6d6232cdb58d35d89cf49a2227461d8bc442b6db18db437c');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', 'settle', 1, '2026-12-29 07:53:39.824831+00', '\x0204e2650c983034fe81464eca86918bcb7e0dac7b5993bc3dc7dd5635614e56888e6ec191550f40eeeff3ae5049a7f4eabcc66ad0a6dc');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', 'reserve', 1, '2026-12-29 07:53:39.848385+00', '\x0204e2650c983034fe563bc8bf9d093da497b9552e5f4574e1b455815cc1adbd9fee6531d38ee33342a6e7a665e556b18ad3619d19');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', 'reserve', 1, '2026-12-29 07:53:39.853697+00', '\x0204e2650c983034fe875de2aee08b3f5922ab5f765a150b43c47f13c706ab1686e8f8c8d9f3d2d1e98081f9f94ffc5368efb58ff0');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', 'send', 1, '2026-12-29 07:53:44.261821+00', '\x0204e2650c983034fedd1fec2cd975ad8d86c0e9bf4710230ee5a0eac88212f7836d303f1a0ec146bea56d2c80b3286b784dc34e7089eec3497b');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (1, 1, '2026-12-29 07:53:32.511189+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (2, 1, '2026-12-29 07:53:32.536202+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (3, 1, '2026-12-29 07:53:32.542018+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (4, 1, '2026-12-29 07:53:32.548954+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (5, 1, '2026-12-29 07:53:32.552154+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (6, 1, '2026-12-29 07:53:32.556059+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (7, 1, '2026-12-29 07:53:32.561191+00');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:32.961085+00', NULL, NULL, 0, 1000, 1, 'refunded', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:32.963368+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'refunded', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:32.967524+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 3, 'refunded', 'refunded', 'refund', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:32.972922+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 1, 'early', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:32.977381+00', NULL, NULL, 0, 1000, 1, 'authorized', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:32.97883+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'authorized', 'authorized', 'auth', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:32.981629+00', NULL, NULL, 0, 1000, 1, 'capturing', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:32.989746+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'capturing', 'authorized', 'auth', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:32.991609+00', NULL, NULL, 0, 1000, 1, 'succeeded', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:32.998478+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'succeeded', 'succeeded', 'sale', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:32.999745+00', NULL, NULL, 0, 1000, 1, 'failed', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.002842+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'failed', 'failed', 'auth', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.004136+00', NULL, NULL, 0, 1000, 1, 'canceled', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.006924+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'canceled', 'authorized', 'auth', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.008336+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 3, 'canceled', 'canceled', 'cancel', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.010847+00', NULL, NULL, 0, 1000, 1, 'conflict', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.027735+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'conflict', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.029745+00', '2001-09-09 01:46:40+00', NULL, 1, 900, 3, 'conflict', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.032014+00', NULL, NULL, 0, 1000, 1, 'pending', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.034928+00', NULL, NULL, 0, 1000, 1, 'captured', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.039265+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'captured', 'authorized', 'auth', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.040957+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 3, 'captured', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.042191+00', NULL, NULL, 0, 1000, 1, 'partially_refunded', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.045764+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'partially_refunded', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.048071+00', '2001-09-09 01:46:40+00', NULL, 1, 300, 3, 'partially_refunded', 'refunded', 'refund', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.050699+00', NULL, '2125-12-05 07:53:33.050699+00', 0, 200, 3, 'capturing', 'capture', '', 'op', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.054348+00', NULL, '2125-12-05 07:53:33.054348+00', 0, 200, 4, 'captured', 'refund', '', 'op', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.055687+00', NULL, NULL, 0, 0, 5, 'captured', 'abort', '', 'op', '', 'a mistake');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:33.056991+00', NULL, NULL, 0, 0, 4, 'conflict', 'acknowledge', '', '', '', 'asked');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:44.030735+00', NULL, NULL, 0, 1000, 1, 'surplus', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:44.036939+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'surplus', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:44.038366+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 3, 'surplus', 'captured', 'again', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:44.041325+00', '2001-09-09 01:46:40+00', NULL, 1, 300, 4, 'surplus', 'refunded', 'refund', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:44.042944+00', NULL, NULL, 0, 1000, 1, 'after_failure', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:44.051336+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'after_failure', 'canceled', 'cancel', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-29 07:53:44.055738+00', '2001-09-09 02:46:40+00', NULL, 2, 1000, 3, 'after_failure', 'authorized', 'again', '', 'EUR', '');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:32.967524+00', NULL, 1000, 1000, 1000, 0, 3, false, 'refunded', 'refunded', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:32.972922+00', NULL, 0, 0, 0, 0, 1, false, 'early', '', '');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:32.97883+00', NULL, 1000, 0, 0, 0, 2, false, 'authorized', 'authorized', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:32.998478+00', NULL, 1000, 1000, 0, 0, 2, false, 'succeeded', 'succeeded', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:33.002842+00', NULL, 1000, 0, 0, 0, 2, false, 'failed', 'failed', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:33.008336+00', NULL, 1000, 0, 0, 0, 3, false, 'canceled', 'canceled', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:33.032014+00', NULL, 1000, 0, 0, 0, 1, false, 'pending', 'pending', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:33.048071+00', NULL, 1000, 1000, 300, 0, 3, false, 'partially_refunded', 'partially_refunded', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:33.050699+00', '2125-12-05 07:53:33.050699+00', 1000, 0, 0, 0, 3, false, 'capturing', 'capturing', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:33.055687+00', NULL, 1000, 1000, 0, 0, 5, false, 'captured', 'captured', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:33.056991+00', NULL, 1000, 900, 0, 0, 4, false, 'conflict', 'captured', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.041325+00', NULL, 1000, 1000, 0, 0, 4, true, 'surplus', 'captured', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.055738+00', NULL, 1000, 0, 0, 0, 3, true, 'after_failure', 'canceled', 'EUR');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.063452+00', NULL, '2125-12-05 07:53:44.063452+00', 0, 1000, 1, 'unknown transfer', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.071465+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.071465+00', 1, 1000, 2, 'unknown transfer', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.080049+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.080049+00', 1, 900, 3, 'unknown transfer', 'returned', 'R', 'X', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.085803+00', NULL, '2125-12-05 07:53:44.085803+00', 0, 1000, 1, 'too much', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.095289+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.095289+00', 1, 1100, 2, 'too much', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.099259+00', NULL, '2125-12-05 07:53:44.099259+00', 0, 1000, 1, 'too little', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.103587+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.103587+00', 1, 900, 2, 'too little', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.107055+00', NULL, '2125-12-05 07:53:44.107055+00', 0, 1000, 1, 'reversal failed', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.108071+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.108071+00', 1, 1000, 2, 'reversal failed', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.10892+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.10892+00', 1, 1000, 3, 'reversal failed', 'reversed', 'V', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.110398+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.110398+00', 1, 1000, 4, 'reversal failed', 'reversal_failed', 'V', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.112169+00', NULL, '2125-12-05 07:53:44.112169+00', 0, 1000, 1, 'amounts', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.114009+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.114009+00', 1, 1000, 2, 'amounts', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.115283+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.115283+00', 1, 900, 3, 'amounts', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.117082+00', NULL, '2125-12-05 07:53:44.117082+00', 0, 1000, 1, 'in_transit', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.121222+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.121222+00', 1, 1000, 2, 'in_transit', 'accepted', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.122126+00', NULL, '2125-12-05 07:53:44.122126+00', 0, 1000, 1, 'failed', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.124027+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.124027+00', 1, 1000, 2, 'failed', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.125715+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.125715+00', 1, 1000, 3, 'failed', 'failed', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.126591+00', NULL, '2125-12-05 07:53:44.126591+00', 0, 1000, 1, 'returned', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.129923+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.129923+00', 1, 1000, 2, 'returned', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.133902+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.133902+00', 1, 900, 3, 'returned', 'returned', 'R', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.136096+00', NULL, '2125-12-05 07:53:44.136096+00', 0, 1000, 1, 'reversed', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.137098+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.137098+00', 1, 1000, 2, 'reversed', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.138793+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.138793+00', 1, 1000, 3, 'reversed', 'reversed', 'V', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.141867+00', NULL, '2125-12-05 07:53:44.141867+00', 0, 1000, 1, 'currency', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.142762+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.142762+00', 1, 1000, 2, 'currency', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.14413+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.14413+00', 1, 1000, 3, 'currency', 'failed', 'U', '', 'USD', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.146279+00', NULL, '2125-12-05 07:53:44.146279+00', 0, 1000, 1, 'outcomes', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.147224+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.147224+00', 1, 1000, 2, 'outcomes', 'failed', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.149133+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.149133+00', 2, 1000, 3, 'outcomes', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.150102+00', NULL, '2125-12-05 07:53:44.150102+00', 0, 1000, 1, 'more than sent', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.151019+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.151019+00', 1, 1000, 2, 'more than sent', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.160167+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.160167+00', 1, 1100, 3, 'more than sent', 'returned', 'R', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.166625+00', NULL, '2125-12-05 07:53:44.166625+00', 0, 1000, 1, 'pending', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.167683+00', NULL, '2125-12-05 07:53:44.167683+00', 0, 1000, 1, 'canceled', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.171326+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.171326+00', 1, 1000, 2, 'canceled', 'canceled', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.176065+00', NULL, '2125-12-05 07:53:44.176065+00', 0, 1000, 1, 'acknowledged', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.178366+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.178366+00', 1, 1000, 2, 'acknowledged', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.179766+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.179766+00', 1, 1000, 3, 'acknowledged', 'paid', 'U', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.182216+00', NULL, '2125-12-05 07:53:44.182216+00', 0, 1000, 1, 'back both ways', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.183161+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.183161+00', 1, 1000, 2, 'back both ways', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.184147+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.184147+00', 1, 900, 3, 'back both ways', 'returned', 'R', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.185531+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.185531+00', 1, 1000, 4, 'back both ways', 'reversed', 'V', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.188787+00', NULL, '2125-12-05 07:53:44.188787+00', 0, 1000, 1, 'paid', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.190123+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.190123+00', 1, 1000, 2, 'paid', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.194975+00', NULL, '2125-12-05 07:53:44.194975+00', 0, 1000, 1, 'sent again', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.199664+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.199664+00', 1, 1000, 2, 'sent again', 'failed', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.200872+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.200872+00', 1, 1000, 3, 'sent again', 'paid', 'U', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.202036+00', NULL, '2125-12-05 07:53:44.202036+00', 0, 1000, 1, 'twice', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.203762+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.203762+00', 1, 1000, 2, 'twice', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.204872+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.204872+00', 1, 1000, 3, 'twice', 'paid', 'U', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.206154+00', NULL, '2125-12-05 07:53:44.206154+00', 0, 0, 4, 'acknowledged', 'acknowledge', '', '', '', 'asked');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.207558+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.207558+00', 1, 1000, 1, 'early', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.209337+00', NULL, '2026-12-29 07:53:44.210337+00', 0, 1000, 1, 'stuck', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.212575+00', NULL, '2125-12-05 07:53:44.212575+00', 0, 1000, 1, 'polled', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.217823+00', NULL, '2125-12-05 07:53:44.217823+00', 0, 1000, 1, 'watched', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.221444+00', '2001-09-09 01:46:40+00', '2125-12-05 07:53:44.221444+00', 1, 1000, 2, 'watched', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-29 07:53:44.22319+00', NULL, '2125-12-05 07:53:44.22319+00', 0, 1000, 1, 'overtaken', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.080049+00', NULL, 1000, 0, 1000, 0, 0, 3, true, 'unknown transfer', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.095289+00', NULL, 1000, 0, 1000, 0, 0, 2, true, 'too much', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.103587+00', '2125-12-05 07:53:44.103587+00', 1000, 100, 900, 0, 0, 2, true, 'too little', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.110398+00', NULL, 1000, 0, 1000, 0, 0, 4, false, 'reversal failed', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.115283+00', NULL, 1000, 0, 1000, 0, 0, 3, true, 'amounts', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.121222+00', '2125-12-05 07:53:44.121222+00', 1000, 1000, 0, 0, 0, 2, false, 'in_transit', 'in_transit', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.125715+00', NULL, 1000, 0, 0, 1000, 0, 3, false, 'failed', 'failed', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.133902+00', NULL, 1000, 0, 100, 900, 0, 3, false, 'returned', 'returned', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.138793+00', NULL, 1000, 0, 0, 1000, 0, 3, false, 'reversed', 'reversed', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.14413+00', NULL, 1000, 0, 1000, 0, 0, 3, true, 'currency', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.149133+00', NULL, 1000, 0, 0, 1000, 0, 3, true, 'outcomes', 'failed', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.160167+00', NULL, 1000, 0, 0, 1000, 0, 3, true, 'more than sent', 'returned', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.166625+00', '2125-12-05 07:53:44.166625+00', 1000, 1000, 0, 0, 0, 1, false, 'pending', 'pending', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.171326+00', NULL, 1000, 0, 0, 1000, 0, 2, false, 'canceled', 'canceled', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.185531+00', NULL, 1000, 0, 0, 1000, 0, 4, true, 'back both ways', 'returned', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.190123+00', NULL, 1000, 0, 1000, 0, 0, 2, false, 'paid', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.200872+00', NULL, 1000, 0, 1000, 0, 0, 3, false, 'sent again', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.204872+00', NULL, 1000, 0, 1000, 0, 0, 3, true, 'twice', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.206154+00', NULL, 1000, 0, 1000, 0, 0, 4, false, 'acknowledged', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.207558+00', NULL, 0, 0, 0, 0, 0, 1, false, 'early', '', '');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.209337+00', '2026-12-29 07:53:44.210337+00', 1000, 1000, 0, 0, 0, 1, false, 'stuck', 'pending', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.212575+00', '2125-12-05 07:53:44.212575+00', 1000, 1000, 0, 0, 1, 1, false, 'polled', 'pending', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.221444+00', NULL, 1000, 0, 1000, 0, 2, 2, false, 'watched', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-29 07:53:44.22319+00', '2125-12-05 07:53:44.22319+00', 1000, 1000, 0, 0, 1, 1, false, 'overtaken', 'pending', 'EUR');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-29 07:53:32.829351+00', '2026-12-29 07:53:32.834371+00', '2125-12-05 07:53:32.834371+00', NULL, NULL, NULL, NULL, 1, 0, 'sealed', 'done', 'paid', 'done', '\x595632323559344c35375a4e37444f4d375835414b5255423343', '\x0204e2650c983034fe7e4e84958470d44b9d7f5e48aa1fb87f4df11f26aafadb07b0985ee1d8fc65e0eceeb716900bdbfbc1644dd2ac71a82e9ef3f270a64d85980eaa368b49695416789acae8ee5591f2', '\x0204e2650c983034fe3c90f8e83e7f0525ec27bb5f075a5f0065910ef14193dbdc31ca4e4a86f6bbc190b504de177bb29c27ad67ede6650e');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-29 07:53:32.837149+00', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 'sealed', 'failed', 'paid', 'failed', '\x5a595a4c5044434557554b5151344e4241523758533536583334', '\x0204e2650c983034fe06296f23fa54729e67948c355080b18763e835b7e70f0399c10ab5b9736c80992480031fd546ecb3f1f58768095b3712c177c040c553c7bfd5b74610975e79556c4d9b7dff1720ea', '\x0204e2650c983034fe015c83531630c8e19e8db807be29d5bf7fca56133084aebb15d74dc7e6852af29c5134cf9207c2d9ae9b556c3190f2');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-29 07:53:32.840717+00', '2026-12-29 07:53:32.841769+00', '2125-12-05 07:53:32.841769+00', NULL, NULL, NULL, NULL, 1, 0, 'plain', 'done', 'paid', 'done', '\x533549585a4241334a5349514d4f354e4936474d594f4348594c', '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-29 07:53:32.843303+00', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 'plain', 'failed', 'paid', 'failed', '\x444f47574352594f454a4e4141464437324a3547545054454652', '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-29 07:53:32.838966+00', NULL, NULL, '2125-12-29 07:53:32.845898+00', NULL, NULL, NULL, 1, 0, 'sealed', 'running', 'paid', 'running', '\x33535348554244414a364b4b4e4358494855484b43574c4f4658', '\x0204e2650c983034feeab366f8c120bbc4a36f64f0fcc3eb7fbd96e9fe9b4468bbec9e11fe850302d97daac542218d152517edd4fd160acd02aa62083d531f919a9d768f4d1bac07c3355443ccf91e2e32', '\x0204e2650c983034fec6e84824a16ce73feef268913824632a914fb675cbee16b8946b99bac55de5dbf51e89c68540fa5b1363720345e012');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-29 07:53:32.844994+00', NULL, NULL, '2125-12-29 07:53:32.845898+00', NULL, NULL, NULL, 1, 0, 'plain', 'running', 'paid', 'running', '\x44354c5641364d364d575435504d4e4f52554947594c45424552', '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-29 07:53:32.848282+00', NULL, NULL, NULL, '2026-12-29 07:53:32.848282+00', NULL, NULL, 0, 1, 'queued', 'pending', 'paid', 'pending', NULL, '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-28 07:53:44.018898+00', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 'held', 'late', 'paid', 'failed', '\x4e455342415744554f52514c41434c48505051455a45494f515a', '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-29 07:53:44.344935+00', NULL, NULL, NULL, NULL, '2026-12-29 07:53:44.350885+00', NULL, 1, 0, 'replayed', 'failed', 'paid', 'failed', '\x32414953543445344d33413656454e474158323242515447444e', '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (1, 'available', 0, 32767, NULL, '2026-12-29 07:53:32.848282+00', NULL, '2026-12-29 07:53:32.84924+00', 1, '{"id": "5d8c9585-67b0-4896-ab89-9691f3972631", "topic": "payonce.webhook.queued", "payload": "ATE6cGVuZGluZw=="}', NULL, NULL, 'payonce_message', '{}', 'topic_f0a41bb29bdfee7118958852acb70375', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (2, 'available', 0, 32767, NULL, '2026-12-29 07:53:32.858304+00', NULL, '2026-12-29 07:53:32.858546+00', 1, '{"id": "waiting", "topic": "new", "payload": "AXBhaWQgAP8=", "recipient": "shop"}', NULL, NULL, 'payonce_message', '{}', 'topic_11507a0e2f5e69d5dfa40a62a1bd7b6e', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (3, 'available', 0, 32767, NULL, '2026-12-29 07:53:32.859091+00', NULL, '2026-12-29 07:53:32.859339+00', 1, '{"id": "sealed", "topic": "new", "payload": "AgTiZQyYMDT++PjQLrwv7PHFcHMW6XV3Wa7xHYyv/rJQQiKJ/TlIJCdcxbamOYJrHH5hVrL4L0o=", "recipient": "shop"}', NULL, NULL, 'payonce_message', '{}', 'topic_11507a0e2f5e69d5dfa40a62a1bd7b6e', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (6, 'running', 1, 32767, '2026-12-29 07:53:32.884742+00', '2026-12-29 07:53:32.863128+00', NULL, '2026-12-29 07:53:32.863321+00', 1, '{"id": "running", "topic": "tried", "payload": "AXBhaWQgAP8=", "recipient": "shop"}', '{vm_2026_12_29T07_53_32_864646}', NULL, 'payonce_message', '{}', 'topic_b90bc9390bcd6bad933160c81fb4d701', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (4, 'cancelled', 1, 32767, '2026-12-29 07:53:32.884742+00', '2026-12-29 07:53:32.861604+00', '2026-12-29 07:53:32.88659+00', '2026-12-29 07:53:32.862024+00', 1, '{"id": "dead", "topic": "tried", "payload": "AXBhaWQgAP8=", "recipient": "shop"}', '{vm_2026_12_29T07_53_32_864646}', '{"{\"at\": \"2026-12-29T07:53:32.88645964Z\", \"error\": \"JobCancelError: gone\", \"trace\": \"\", \"attempt\": 1}"}', 'payonce_message', '{}', 'topic_b90bc9390bcd6bad933160c81fb4d701', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (5, 'available', 1, 32767, '2026-12-29 07:53:32.884742+00', '2026-12-29 07:53:32.862537+00', NULL, '2026-12-29 07:53:33.509378+00', 1, '{"id": "failed", "topic": "tried", "payload": "AXBhaWQgAP8=", "recipient": "shop"}', '{vm_2026_12_29T07_53_32_864646}', '{"{\"at\": \"2026-12-29T07:53:32.88674826Z\", \"error\": \"down\", \"trace\": \"\", \"attempt\": 1}"}', 'payonce_message', '{}', 'topic_b90bc9390bcd6bad933160c81fb4d701', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (7, 'available', 0, 32767, NULL, '2026-12-29 07:53:33.049172+00', NULL, '2026-12-29 07:53:33.051229+00', 1, '{"id": "48079b53-a3d1-855f-9984-eb0f97245386", "topic": "payonce.payment.operation", "payload": "AXsicGF5bWVudCI6ImNhcHR1cmluZyIsIm9wZXJhdGlvbiI6Im9wIn0="}', NULL, NULL, 'payonce_message', '{}', 'topic_db350753eb05a416a4a097440878f50c', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (8, 'available', 0, 32767, NULL, '2026-12-29 07:53:33.054136+00', NULL, '2026-12-29 07:53:33.054632+00', 1, '{"id": "f3107953-f702-84a6-9fc9-2cd7f22be9c4", "topic": "payonce.payment.operation", "payload": "AXsicGF5bWVudCI6ImNhcHR1cmVkIiwib3BlcmF0aW9uIjoib3AifQ=="}', NULL, NULL, 'payonce_message', '{}', 'topic_db350753eb05a416a4a097440878f50c', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (9, 'available', 0, 32767, NULL, '2026-12-29 07:53:44.211607+00', NULL, '2026-12-29 07:53:44.215485+00', 1, '{"id": "e00c27e4-b006-4cff-a85f-3435c1cc4510", "topic": "payonce.payout.poll", "payload": "AXsicGF5b3V0IjoicG9sbGVkIiwicG9sbCI6eyJ0dXJuIjoxfX0="}', NULL, NULL, 'payonce_message', '{}', 'topic_ae08cce13076de541ef8cdd53266578f', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (10, 'available', 0, 32767, NULL, '2026-12-29 07:53:44.217339+00', NULL, '2026-12-29 07:53:44.220397+00', 1, '{"id": "b045b6c7-f00f-4963-b7e3-5e61a5a11fe8", "topic": "payonce.payout.poll", "payload": "AXsicGF5b3V0Ijoid2F0Y2hlZCIsInBvbGwiOnsidHVybiI6MX19"}', NULL, NULL, 'payonce_message', '{}', 'topic_ae08cce13076de541ef8cdd53266578f', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (11, 'available', 0, 32767, NULL, '2026-12-29 07:53:44.219782+00', NULL, '2026-12-29 07:53:44.222955+00', 1, '{"id": "ce751a90-f7f7-4095-ab93-85dd789e7387", "topic": "payonce.payout.poll", "payload": "AXsicGF5b3V0Ijoid2F0Y2hlZCIsInBvbGwiOnsidHVybiI6MiwidW50aWwiOiIyMTI1LTEyLTA1VDA3OjUzOjQ0LjIyMTQ0NFoifX0="}', NULL, NULL, 'payonce_message', '{}', 'topic_ae08cce13076de541ef8cdd53266578f', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (12, 'available', 0, 32767, NULL, '2026-12-29 07:53:44.222785+00', NULL, '2026-12-29 07:53:44.224689+00', 1, '{"id": "c7607837-b85b-4e30-9591-be981909d462", "topic": "payonce.payout.poll", "payload": "AXsicGF5b3V0Ijoib3ZlcnRha2VuIiwicG9sbCI6eyJ0dXJuIjoxfX0="}', NULL, NULL, 'payonce_message', '{}', 'topic_ae08cce13076de541ef8cdd53266578f', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (13, 'available', 0, 32767, NULL, '2026-12-29 07:53:44.227101+00', NULL, '2026-12-29 07:53:44.23297+00', 1, '{"id": "058f929b-e8c7-48e1-8782-c01810746b3d", "topic": "payonce.payout.fact", "payload": "AXsicGF5b3V0Ijoib3ZlcnRha2VuIiwiZmFjdCI6eyJraW5kIjoicGFpZCIsInJlZmVyZW5jZSI6IlQiLCJhbW91bnQiOjEwMDAsImN1cnJlbmN5IjoiRVVSIiwidGltZSI6IjIwMDEtMDktMDlUMDE6NDY6NDBaIiwic2VxdWVuY2UiOjF9fQ=="}', NULL, NULL, 'payonce_message', '{}', 'topic_75dc3113c1f175e768b5286f3971e209', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (14, 'available', 1, 32767, '2026-12-29 07:53:44.395449+00', '2026-12-29 07:53:44.35785+00', NULL, '2026-12-29 07:53:44.460824+00', 1, '{"id": "retry", "topic": "acted on", "payload": "AQ=="}', '{vm_2026_12_29T07_53_44_360568}', NULL, 'payonce_message', '{}', 'topic_9e4cff836154f0ba8447141b2d256e23', '{}', NULL, NULL);
INSERT INTO payonce.river_leader (elected_at, expires_at, leader_id, name) VALUES ('2026-12-29 07:53:32.887206+00', '2026-12-29 07:53:47.887206+00', 'vm_2026_12_29T07_53_32_864646', 'default');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 1, '2026-12-29 07:53:32.572215+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 2, '2026-12-29 07:53:32.575064+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 3, '2026-12-29 07:53:32.595129+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 4, '2026-12-29 07:53:32.599723+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 5, '2026-12-29 07:53:32.610018+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 6, '2026-12-29 07:53:32.622902+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 7, '2026-12-29 07:53:32.624897+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 8, '2026-12-29 07:53:32.632825+00');
INSERT INTO payonce.river_queue (name, created_at, metadata, paused_at, updated_at) VALUES ('topic_b90bc9390bcd6bad933160c81fb4d701', '2026-12-29 07:53:32.874918+00', '{}', NULL, '2026-12-29 07:53:32.874918+00');
INSERT INTO payonce.river_queue (name, created_at, metadata, paused_at, updated_at) VALUES ('topic_9e4cff836154f0ba8447141b2d256e23', '2026-12-29 07:53:44.372831+00', '{}', NULL, '2026-12-29 07:53:44.372831+00');
SELECT pg_catalog.setval('payonce.event_history_seq_seq', 8, true);
SELECT pg_catalog.setval('payonce.river_job_id_seq', 15, true);
SELECT pg_catalog.setval('payonce.river_notification_id_seq', 1, false);
SELECT pg_catalog.setval('payonce.standby_barrier', 1, false);
ALTER TABLE ONLY payonce.action_items
    ADD CONSTRAINT action_items_pkey PRIMARY KEY (action_id, "position");
ALTER TABLE ONLY payonce.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY payonce.event_history
    ADD CONSTRAINT event_history_pkey PRIMARY KEY (source, event_id, seq);
ALTER TABLE ONLY payonce.idempotency_leases
    ADD CONSTRAINT idempotency_leases_pkey PRIMARY KEY (key_hash);
ALTER TABLE ONLY payonce.idempotency_marks
    ADD CONSTRAINT idempotency_marks_pkey PRIMARY KEY (key_hash, record_created_at, kind, name);
ALTER TABLE ONLY payonce.idempotency_records
    ADD CONSTRAINT idempotency_records_pkey PRIMARY KEY (key_hash);
ALTER TABLE ONLY payonce.idempotency_resolutions
    ADD CONSTRAINT idempotency_resolutions_pkey PRIMARY KEY (key_hash, resolved_at);
ALTER TABLE ONLY payonce.idempotency_resource_ids
    ADD CONSTRAINT idempotency_resource_ids_pkey PRIMARY KEY (key_hash, record_created_at, resource_id);
ALTER TABLE ONLY payonce.idempotency_resumes
    ADD CONSTRAINT idempotency_resumes_pkey PRIMARY KEY (key_hash, record_created_at);
ALTER TABLE ONLY payonce.idempotency_steps
    ADD CONSTRAINT idempotency_steps_pkey PRIMARY KEY (key_hash, name);
ALTER TABLE ONLY payonce.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY payonce.payment_log
    ADD CONSTRAINT payment_log_pkey PRIMARY KEY (payment_id, "position");
ALTER TABLE ONLY payonce.payments
    ADD CONSTRAINT payments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY payonce.payout_log
    ADD CONSTRAINT payout_log_pkey PRIMARY KEY (payout_id, "position");
ALTER TABLE ONLY payonce.payouts
    ADD CONSTRAINT payouts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY payonce.processed_events
    ADD CONSTRAINT processed_events_pkey PRIMARY KEY (source, event_id);
ALTER TABLE ONLY payonce.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY payonce.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY payonce.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY payonce.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY payonce.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
CREATE INDEX action_items_subject ON payonce.action_items USING btree (subject);
CREATE INDEX actions_time ON payonce.actions USING btree (started_at, id);
CREATE INDEX idempotency_records_expiry ON payonce.idempotency_records USING btree (expires_at);
CREATE INDEX idempotency_records_resource ON payonce.idempotency_records USING btree (resource_id) WHERE (resource_id IS NOT NULL);
CREATE INDEX idempotency_resource_ids_id ON payonce.idempotency_resource_ids USING btree (resource_id);
CREATE INDEX idempotency_resource_ids_sweep ON payonce.idempotency_resource_ids USING btree (sweep_after);
CREATE INDEX payments_attention ON payonce.payments USING btree (id) WHERE ((stuck_at IS NOT NULL) OR conflicted OR (state = ''::text));
CREATE INDEX payouts_listed ON payonce.payouts USING btree (id) WHERE (conflicted OR (state = ''::text));
CREATE INDEX payouts_stuck ON payonce.payouts USING btree (stuck_at) WHERE (stuck_at IS NOT NULL);
CREATE UNIQUE INDEX processed_events_account ON payonce.processed_events USING btree (account_lock) WHERE (account_lock IS NOT NULL);
CREATE INDEX processed_events_expiry ON payonce.processed_events USING btree (expires_at);
CREATE INDEX processed_events_replay ON payonce.processed_events USING btree (replay_at) WHERE (replay_at IS NOT NULL);
CREATE INDEX river_job_args_index ON payonce.river_job USING gin (args);
CREATE INDEX river_job_kind ON payonce.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON payonce.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON payonce.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON payonce.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON payonce.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND payonce.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON payonce.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON payonce.river_notification USING btree (topic, id);
ALTER TABLE ONLY payonce.action_items
    ADD CONSTRAINT action_items_action_id_fkey FOREIGN KEY (action_id) REFERENCES payonce.actions(id);
ALTER TABLE ONLY payonce.payment_log
    ADD CONSTRAINT payment_log_payment_id_fkey FOREIGN KEY (payment_id) REFERENCES payonce.payments(id);
ALTER TABLE ONLY payonce.payout_log
    ADD CONSTRAINT payout_log_payout_id_fkey FOREIGN KEY (payout_id) REFERENCES payonce.payouts(id);
