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
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('51db2ef8-1e07-475f-8654-817c95de9865', 1, 'f7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', '', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('38fac855-dfb0-4d20-b66d-86d3dfea332c', 1, 'a4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', '', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('5e33b2ab-503e-442b-a1d8-7ded4c37d99e', 1, '6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', '', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('443363e6-f135-47a6-b981-c042583e725d', 1, '1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', '', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('443363e6-f135-47a6-b981-c042583e725d', 2, '6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', '', 'refused', 'it is finished');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('d489d4e7-fc15-4803-8718-2ef15057ffa1', 1, '5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', '', 'failed', 'records: resume now: ERROR: new row for relation "idempotency_resumes" violates check constraint "broken" (SQLSTATE 23514)');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('d489d4e7-fc15-4803-8718-2ef15057ffa1', 2, 'a6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', '', 'skipped', 'an earlier one failed');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('7b4dc973-6b8c-41b8-9b62-1e2235603bc1', 1, '3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', '', '', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('ad565e7b-082b-4465-bd70-77ac78cd8e7a', 1, 'failed', 'replayed', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('35866220-8e6a-4ad2-b4ef-27eb75ac1a25', 1, 'retry', '14', 'done', '');
INSERT INTO payonce.action_items (action_id, "position", subject, source, result, detail) VALUES ('5879969f-a471-4762-b2b4-39ebc72350f3', 1, 'drop', '15', 'done', '');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-30 07:50:18.581973+00', '2026-12-30 07:50:18.594847+00', '51db2ef8-1e07-475f-8654-817c95de9865', 'settle', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-30 07:50:18.60351+00', '2026-12-30 07:50:18.61111+00', '38fac855-dfb0-4d20-b66d-86d3dfea332c', 'settle', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-30 07:50:18.62025+00', '2026-12-30 07:50:18.62591+00', '5e33b2ab-503e-442b-a1d8-7ded4c37d99e', 'resolve', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-30 07:50:18.632762+00', '2026-12-30 07:50:18.639809+00', '443363e6-f135-47a6-b981-c042583e725d', 'resume', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-30 07:50:18.647231+00', '2026-12-30 07:50:18.658205+00', 'd489d4e7-fc15-4803-8718-2ef15057ffa1', 'resume', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-30 07:50:18.664102+00', '2026-12-30 07:50:18.664102+00', '7b4dc973-6b8c-41b8-9b62-1e2235603bc1', 'resume', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-30 07:50:18.667987+00', '2026-12-30 07:50:18.669751+00', 'ad565e7b-082b-4465-bd70-77ac78cd8e7a', 'replay', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-30 07:50:18.753754+00', '2026-12-30 07:50:18.759021+00', '35866220-8e6a-4ad2-b4ef-27eb75ac1a25', 'retry', 'ops', 'asked');
INSERT INTO payonce.actions (started_at, updated_at, id, kind, done_by, reason) VALUES ('2026-12-30 07:50:18.759618+00', '2026-12-30 07:50:18.760739+00', '5879969f-a471-4762-b2b4-39ebc72350f3', 'drop', 'ops', 'asked');
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-30 07:48:35.736125+00', 0, false, 'plain', 'done', 'delivery', 'duplicate', NULL);
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-30 07:48:35.75011+00', 1, false, 'plain', 'failed', 'attempt', 'failed', '\x016e6f20737563682077616c6c6574');
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-30 07:48:35.764606+00', 0, false, 'sealed', 'done', 'delivery', 'duplicate', NULL);
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-30 07:48:35.783919+00', 1, false, 'sealed', 'failed', 'attempt', 'failed', '\x0204e2650c983034fe4cc3c0944cb42dfcf0306a75fd30cec6e0099534b626499fffbec9f1af00ac52fec690c7526a772755eda1db58c8a21b661db6f2b623');
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-30 07:50:18.456249+00', 1, false, 'held', 'late', 'attempt', 'failed', '\x01636f6e7465787420646561646c696e65206578636565646564');
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-30 07:50:18.457448+00', 0, false, 'held', 'late', 'delivery', 'held', NULL);
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-30 07:50:18.666042+00', 1, false, 'replayed', 'failed', 'attempt', 'failed', '\x016e6f20737563682077616c6c6574');
INSERT INTO payonce.event_history (seq, happened_at, attempt, changed, source, event_id, kind, outcome, error) OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-30 07:50:18.669161+00', 0, false, 'replayed', 'failed', 'replay', 'requested', NULL);
INSERT INTO payonce.idempotency_leases (key_hash, owner, lease_until) VALUES ('\x78e3866b4d0b79e2f5a82b2f3fff8460ede2d220b573ccf097b36f3095245f17', '\x1bcc6696b86209f1d47b948b0261c53500000084', '2125-12-06 07:48:35.605977+00');
INSERT INTO payonce.idempotency_leases (key_hash, owner, lease_until) VALUES ('\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', '\x0d06e92c3c90a4f632f6ebe07708834d00000084', '2026-12-30 07:50:18.350229+00');
INSERT INTO payonce.idempotency_leases (key_hash, owner, lease_until) VALUES ('\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', '\xa5519fbd7c6fcf40eb717ed65454a29b00000084', '2026-12-30 07:50:15.361389+00');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:48:37.566862+00', '2026-12-30 07:48:37.702215+00', '2026-12-30 07:50:37.694541+00', 1, true, '\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.122476+00', '2026-12-30 07:50:14.186267+00', '2026-12-30 07:52:24.124943+00', 1, false, '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', 'unmarked', '', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.122476+00', '2026-12-30 07:50:14.193545+00', '2026-12-30 07:52:14.187093+00', 2, true, '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.199619+00', '2026-12-30 07:50:14.201969+00', '2125-12-06 07:50:14.199619+00', 1, false, '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', 'window', '', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.199619+00', '2026-12-30 07:50:14.202135+00', '2026-12-30 07:52:14.20082+00', 1, true, '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', 'step', 'send', 'once');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.209427+00', '2026-12-30 07:50:14.215521+00', '2026-12-30 07:52:14.211999+00', 1, false, '\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.220445+00', '2026-12-30 07:50:14.228606+00', '2125-12-06 07:50:14.220445+00', 1, false, '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', 'window', '', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.220445+00', '2026-12-30 07:50:14.229062+00', '2026-12-30 07:52:14.224632+00', 1, false, '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', 'step', 'send', 'never');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.235873+00', '2026-12-30 07:50:14.248926+00', NULL, 1, false, '\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', 'step', 'settle', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.250523+00', '2026-12-30 07:50:14.253711+00', '2026-12-30 07:52:14.252225+00', 1, true, '\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.26115+00', '2026-12-30 07:50:14.262896+00', '2026-12-30 07:52:14.261905+00', 1, false, '\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', 'step', 'send', 'own');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.275729+00', '2026-12-30 07:50:14.27746+00', '2026-12-30 07:52:14.276453+00', 1, true, '\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.337995+00', '2026-12-30 07:50:14.349156+00', '2026-12-30 07:52:14.345668+00', 1, true, '\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.350639+00', '2026-12-30 07:50:14.356075+00', '2026-12-30 07:52:14.354797+00', 1, true, '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', 'step', 'send', 'keyed');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.350639+00', '2026-12-30 07:50:15.353212+00', NULL, 1, false, '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', 'revived', '', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.203938+00', '2026-12-30 07:50:14.205832+00', '2125-12-06 07:50:18.583373+00', 1, false, '\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', 'window', '', '');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.266419+00', '2026-12-30 07:50:14.273137+00', '2026-12-30 07:50:17.269581+00', 1, false, '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', 'step', 'send', 'never');
INSERT INTO payonce.idempotency_marks (record_created_at, marked_at, deadline, attempt, in_doubt, key_hash, kind, name, call) VALUES ('2026-12-30 07:50:14.266419+00', '2026-12-30 07:50:14.272725+00', '2125-12-06 07:50:18.604012+00', 1, false, '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', 'window', '', '');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.086957+00', '2026-12-30 07:48:35.092057+00', '2125-12-06 07:48:35.086957+00', NULL, '2125-12-06 07:48:35.092057+00', '867240:00:00', 1, 201, false, '\xbc770b2df738a73b4fec0bdcb0659048ac05777c82f368876e1ce37acb42e2d0', '\x01ccbe45f2fecd8132742b9da353bd8555fd9b105e015e8bac0f21ad7af583469b', '\xd574bd0ac4601da9da2420a2c8d9e69e00000084', 'finished', 'alice', 'POST /pay', NULL, NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.161676+00', '2026-12-30 07:48:35.172033+00', '2125-12-06 07:48:35.161676+00', NULL, '2125-12-06 07:48:35.172033+00', '867240:00:00', 1, 201, false, '\xa3894face14734a492b18b9d1b9811c2719a3cf92210d54a67ac4752bdd5335d', '\x01d37ef8b444584ebffc2fbe9fd063a99db83253eb019f900c141f5679d1212b0b', '\x104810e960e36b701a02fd4f4d67324a00000084', 'finished', 'alice', 'POST /pay', NULL, '\x0101020c436f6e74656e742d547970650119746578742f706c61696e3b20636861727365743d7574662d38084c6f636174696f6e010a2f7061796f7574732f3107706169642000ff');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.235065+00', '2026-12-30 07:48:35.244462+00', '2125-12-06 07:48:35.235065+00', NULL, '2125-12-06 07:48:35.244462+00', '867240:00:00', 1, 201, false, '\x839da437acd4915fe682f9370a1792c071f2514e5364590043fa548e706b7cf5', '\x01bc6585320e4a89d3b41890ca9566d1346414ae50e0bb4d1fa00181f797928484', '\xf9697e07f52cc902fe653aea348c5c4700000084', 'finished', 'alice', 'POST /pay', NULL, '\x0204e2650c983034fe3c93a0ff7b6382df95d713ef46cfc02e6edcd1712d81f306531939297cbaf152281ba04de18c2f26dc18bb6df745b814a276931e6dabdb1024d5e140fd535c2c43c2e6544cae1f438e5b71461c10263516044537523f819290fd4cb7c3f28a0d86d932f45497f18159da737284c867');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.302797+00', '2026-12-30 07:48:35.315955+00', '2125-12-06 07:48:35.302797+00', NULL, '2125-12-06 07:48:35.315955+00', '867240:00:00', 1, 201, false, '\x1c88a3d1c43582a431dd5236d59824b1acd5916fe24853d67298451f15603d55', '\x012bc7ee382f5e46cc678a976f1da5a079be4e8645e784cc36cfaf7c3c4b8363b8', '\x8b57d4f401314ed09e0c614ac8bf39aa00000084', 'finished', 'alice', 'POST /pay', NULL, '\x0102020c436f6e74656e742d547970650119746578742f706c61696e3b20636861727365743d7574662d38084c6f636174696f6e010a2f7061796f7574732f3100');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.371422+00', '2026-12-30 07:48:35.373773+00', '2125-12-06 07:48:35.371422+00', NULL, '2125-12-06 07:48:35.373773+00', '867240:00:00', 1, NULL, false, '\xd17ecd369bb132e40df2856c6a9b49ebb188ef0c3a95b9dbb9a8044abb522986', '\x0164de5bb981dc3fb9ffc3e9efb762df29bed45838a080680cba8350fb8abd2b60', '\x2951639d38d6431dd09ce642c2d907c700000084', 'released', 'alice', 'POST /pay', NULL, NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.419061+00', '2026-12-30 07:48:35.443089+00', '2125-12-06 07:48:35.419061+00', '2125-12-06 07:48:35.419061+00', NULL, '867240:00:00', 1, 502, true, '\x67faf3d3d173fcc357133cb908f7da6df4625cc18a70d07d9fddb6930a6206d7', '\x011d0a975a83bbd5158037ebbb2738034f8493c30493e0b2226365cd51e3533d7d', '\x9bee3642b9c62194f1f246d0d2009ba500000084', 'released', 'alice', 'POST /pay', 'po_1', '\x0204e2650c983034fe9899e523a75d4e5062cdccea8f7cd4072e71e7da4216b9195902772f4f1a5b273dddd07d5af38cd406f7f6');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.480775+00', '2026-12-30 07:48:35.486172+00', '2125-12-06 07:48:35.480775+00', NULL, NULL, '867240:00:00', 1, 502, true, '\x4b888a90003ca16fbba6e802c185e7a70cfa80ce1d908d1f10b35b30d6adbcb6', '\x01998713b680cfce778c89737bb9c73be3d797eb2a5dfa7b84acf8884c37c42bd9', '\x2c95448c1d1faaf3747c0f4539cf7e1100000084', 'unknown', 'alice', 'POST /pay', NULL, '\x0101020c436f6e74656e742d547970650119746578742f706c61696e3b20636861727365743d7574662d38084c6f636174696f6e010a2f7061796f7574732f3107706169642000ff');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.493959+00', '2026-12-30 07:48:35.52962+00', NULL, NULL, '2125-12-06 07:48:35.52962+00', '867240:00:00', 1, 201, true, '\x2d744f5113683afc37418eb3121a730fcfba3f1b57ce1590b7b03c7d7f96df79', '\x01b80b52809ccb9f65d813c42bb128d7677c600a774230a2fc407a787c4ac11cfe', NULL, 'finished', 'alice', 'POST /pay', NULL, '\x01010007706169642000ff');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.496643+00', '2026-12-30 07:48:35.548597+00', NULL, NULL, '2125-12-06 07:48:35.548597+00', '867240:00:00', 1, NULL, false, '\x94917ecdab64239f401c3790016a4136fb3773f308b87634e1e2e071c5f41f35', '\x0115678cee3c8dde1a7f83b74f927dd7df0a85c856c40b4ed3afc5e6e4203ec7dc', NULL, 'released', 'alice', 'POST /pay', NULL, NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.605977+00', '2026-12-30 07:48:35.605977+00', '2026-12-30 07:48:35.726012+00', NULL, NULL, '867240:00:00', 1, NULL, false, '\x78e3866b4d0b79e2f5a82b2f3fff8460ede2d220b573ccf097b36f3095245f17', '\x01946d371f7a471d0f450a1dfdac6e3e10ad62ec1ae761819b800ceac99b4e358a', '\x1bcc6696b86209f1d47b948b0261c53500000084', 'running', 'alice', 'POST /pay', 'po_1', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.65576+00', '2026-12-30 07:48:35.65576+00', '2026-12-30 07:48:35.726012+00', NULL, NULL, '867240:00:00', 1, NULL, false, '\x6a4142e7c3dd9a62d491e7e59b0f6d252f5a2adfa0ba427b5221f794524eafd5', '\x01ddc8d7d2019ec21b3dd3e119c98a9c73d9c161f72f27420f8dfc94b3802c1c4b', '\xda98c93273f7c9909f781aef565c728900000084', 'running', 'alice', 'POST /pay', 'po_1', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:35.705932+00', '2026-12-30 07:48:35.705932+00', '2026-12-30 07:48:35.726012+00', '2125-12-06 07:48:35.705932+00', NULL, '867240:00:00', 1, NULL, false, '\x402c96f676e8fea64b71ca104037626f3e9d5c6845d501f23cb0afc9f9704aab', '\x01c24025294c84e5bab026c3b915cb3a2d411b02ae8baeacce5fc10ae64452e8e1', '\x6824332f7ee59d6fcd65350cd4596bcb00000084', 'running', 'alice', 'POST /pay', 'po_1', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.199619+00', '2026-12-30 07:50:14.202561+00', '2026-12-30 07:50:29.199619+00', NULL, NULL, '867240:00:00', 1, 502, true, '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', '\x011ccc5f79cbd90768fd9a3074673a29718c82225d2132914818be5a4fb868d9be', '\xad028f1b351967a9bc8b4fc53bd9562000000084', 'released', 'alice', 'POST /pay', 'po once', '\x0204e2650c983034feade7efdde6bae419d58f1309f3e313b6c71b953572807c8e5b5f021e06803ece6fc3f39ab3294bda3e4cbb42733765d7792f10140c80e82022fa1a5303fa268a3b0d1d3535e9981b81deafec9ea1659a51903d8ed49620364798769b5d44b43c4ced910a85441bab863ab8fca70f953360ff');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:48:37.566862+00', '2026-12-30 07:48:37.704851+00', '2026-12-30 07:48:52.683319+00', '2125-12-06 07:48:37.566862+00', NULL, '867240:00:00', 3, 502, true, '\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', '\x01c266a1ff536cfd00eea64f7b06e7cecb8ac2b0e98fa59d575cf03a87ae88126a', '\x8086f37a22f3eb2599cbade740d4667c00000084', 'released', 'alice', 'POST /pay', 'po tried', '\x0204e2650c983034fe0bbf0ea10595b5ffae80bd33baf8f94a106d880b3deb42f74e739b23cb8c6a10ae99129db9c8bc3570c16f2355c9a523021983604551353eb876230b2c7ed3e9e96f3188a10ac93c8d19c4a7e95311a97c1e71bcefb2ac0c59cdab7ac5a7b4f780d9eef1ed2dedbf61567fc97ce43235a7ae');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.266419+00', '2026-12-30 07:50:18.604012+00', NULL, NULL, NULL, '867240:00:00', 1, 502, true, '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', '\x01db437f599e1cd8465ce57da9a7a8758c5bec123b02cf3eab55ca051ba6942c5e', NULL, 'released', 'alice', 'POST /pay', 'po never happened', '\x0204e2650c983034fedbed8fe4e56bb49ecdde7a5ec1888c35eacc8530575712fce34e8bbb57ea006346a72a4ad57b52d1f8ee3dabef42db81012bce17eba900433d7f85581a552e40575a8f3fde2e608ec730bb58396e16585c5d9173c1f69ce124d1f2874aaa7879904eac8808072901550b8cbf9b63b01196c2');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.122476+00', '2026-12-30 07:50:14.194049+00', '2026-12-30 07:50:29.185947+00', '2125-12-30 07:50:14.12909+00', NULL, '867240:00:00', 2, 502, true, '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', '\x01e91765b60f437e65356d817b37478ba49cb888c15d764a4847b0770657ee55c3', '\x7c73fbacd1e7c46dd834ad02cd8749c700000084', 'released', 'alice', 'POST /pay', 'po unmarked', '\x0204e2650c983034fec8639c5cf7f9a5bc1c6e7501ba448c05cb4f91c4bd1a084d6d7b35e7c3d95679b3f4989ee4c66ae40579a6d8ba24e0e985ec1c2fb98f3e18c6e6de976867e7265feafb01fc0abece8684a5123667705161d8651106e15b09628e0085493e885f17003f39f2f5ded6b890824c491e74118819');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.209427+00', '2026-12-30 07:50:14.216862+00', '2026-12-30 07:50:29.209427+00', '2125-12-06 07:50:14.209427+00', NULL, '867240:00:00', 1, 502, true, '\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', '\x018afba33277f6ca2df1fb94ceffb55f3d0927571f7183719a9ddcd6ca07e5b303', '\x086c1ff15ea41e6b20ca8d85c61bc66600000084', 'released', 'alice', 'POST /pay', 'po declined', '\x0204e2650c983034fe5a2653218c2266c0a04c6a5d5e1af077f14f2ef369a808be5355d4b268743b6e632600ee4bc685912b239fbaa2c6c30a92d37ccb39feb640196e5c082db9aded6a196eab62d9a064189164c0cba19260628bbf28827bf2264d635eadbddc5971318b984ba042bcd1af96bfa3d3d895937804');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.26115+00', '2026-12-30 07:50:14.263297+00', '2026-12-30 07:50:29.26115+00', '2125-12-06 07:50:14.26115+00', NULL, '867240:00:00', 1, 502, true, '\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', '\x01bbae770edebb64ee4625d0139a1e3e2126b7ee64b209790d4406e245b62ef1eb', '\x2ab17c8f5557da4d95dd04f80045c02b00000084', 'released', 'alice', 'POST /pay', 'po own', '\x0204e2650c983034fe2c27373cf3e26135c13248d9c9e261fc9b88c180aa2904bb1e573f05179f1de463b5af1b3d8ac2de1e0b1f48ce1e88872449661f3ae929bebb340606b57eb4ab3c0fd733aa3530dcac8a09e34fe752806946bfab1dcf1c93010c95da6a59b00575434e9db51281bd2f787439bd0ac54ff46c');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.220445+00', '2026-12-30 07:50:14.230337+00', '2026-12-30 07:50:29.220445+00', NULL, NULL, '867240:00:00', 1, 502, true, '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', '\x01712c9afb9bc73846699c2a8c571cb721e58622e3b2c62be42c47ae4feb3389ab', '\x2c1972a80e6073687a78016f5aff7e0700000084', 'released', 'alice', 'POST /pay', 'po not sent', '\x0204e2650c983034fe7d3f3fe630671bc637fab4aaf3343e86bf74aa17c170bc2dab77f831b21e64b80ecedffcc0646497572b25798c6018aa118225f610cf3eee2d067fc5e6aec902180b13b756e1d51147623b4a0cc515cb10dafe1f86c29e6e6a586bb02d4ff32214aadb69ba0c90ffe31e78a5f2baa8b68d67');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.235873+00', '2026-12-30 07:50:14.248688+00', '2026-12-30 07:50:29.235873+00', '2125-12-06 07:50:14.235873+00', NULL, '867240:00:00', 1, 502, true, '\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', '\x0147ee0bef534fe458fef0c5cb96775a6453f5086b070afe41957be90ee262ca19', '\xdfb59e040a8e7de1af18f45a3a5246e300000084', 'released', 'alice', 'POST /pay', 'po unsettled', '\x0204e2650c983034fe1a65081db65602bc8533e8716ccb05c9e3aa1cc8f0b37520d120f11a3098ba9d5176c434b39b429f2e19f95140b623a7aebd450b14c11b5b09a2744d5e64c53c57933538574bf3fa07e306f85dce52b0735830b4e3f07726f44700491ca3d301415962cde547906cb1ac7c93cc5d66f49da5');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.250523+00', '2026-12-30 07:50:14.254141+00', '2026-12-30 07:50:29.250523+00', '2125-12-06 07:50:14.250523+00', NULL, '867240:00:00', 1, 502, true, '\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', '\x016c2c755a768812d88244eb713fd517ae63c5fd57230c50d2ffc96ded5b015232', '\xf9da74c3f8fc1db6ba8c1b6186cb1e9e00000084', 'released', 'alice', 'POST /pay', 'po in doubt', '\x0204e2650c983034febf6df55c20e3dbea3558d7e8019cefd2161e9803b899e10d75d7350ddad7f4121eff252c848a343fba8acd2a77df1aff7ea04e4426425f03d055809a3414eb4a16c6a39b86429a81643328431d2229a3cb97934a5a2c0371f8434ea7afa28324b2fd7418c89c4f61f6ed2e65dcf4c70503d0');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.195621+00', '2026-12-30 07:50:18.620897+00', NULL, NULL, '2125-12-06 07:50:18.620897+00', '867240:00:00', 1, NULL, false, '\x6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', '\x01059fec75a59df607c9aa3ee955f8a609aff030f7f6dcd3c1ccaa2311874428ed', NULL, 'released', 'alice', 'POST /pay', 'po resolved', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.275729+00', '2026-12-30 07:50:14.277832+00', '2026-12-30 07:50:29.275729+00', '2125-12-06 07:50:14.275729+00', NULL, '867240:00:00', 1, 502, true, '\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', '\x01b3bdb1fc8ee338571a8b26c721c37a925117b7cb9394171cbe1436de4e53ccf4', '\x6046d7ab4f02ca759111576fbf75078d00000084', 'released', 'alice', 'POST /pay', 'po hurried', '\x0204e2650c983034fe757278e724dee87ec8639f638eccce39f561a6c16ef8f2b8cd4763bea28de70bf6e268942eeef5df0cbc6d697a1568e783a3c4e5f240ee2b515eca3ba00114fe596b7b507c6b1af7c7a4976a620a9e586137a493c0fb1841bd3d00a39a861d69023684e335710351527b1d45262f6fadbb3c');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.299868+00', '2026-12-30 07:50:14.319873+00', '2026-12-30 07:50:29.299868+00', '2125-12-06 07:50:14.299868+00', '2125-12-06 07:50:14.319873+00', '867240:00:00', 1, 201, false, '\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', '\x01b676ef6531d7f0c74db998cdd9d43f7c3b5bdcdaebe7e1d8067989d8f18cba8f', '\x49159969370f3efcd4877b1e979d4bd400000084', 'finished', 'alice', 'POST /pay', 'po paid', '\x0204e2650c983034fe96fb7af7cd7c05adf08fa68dd3ff98ddd396ed34d79dff017114f7a4b98510af3741d01238581137232d64e3e4d1850f7bd445688208493865158e270c5623886b552933e73f5259409c1dc337857724970256c583eaee7be7fe5fdcf2f053d4bb850e9c64d6f7beb2914ac7c51aa685a27ab0fc47d8');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.337995+00', '2026-12-30 07:50:14.337995+00', '2026-12-30 07:50:17.337995+00', '2125-12-06 07:50:14.337995+00', NULL, '867240:00:00', 1, NULL, false, '\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', '\x0141bc8d0d5b47e92836f2e926411b776d287ffcb67838685fd9c51e36f1182851', '\x0d06e92c3c90a4f632f6ebe07708834d00000084', 'running', 'alice', 'POST /pay', 'po died in its call', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.350639+00', '2026-12-30 07:50:14.350639+00', '2026-12-30 07:50:15.360977+00', '2125-12-06 07:50:14.350639+00', NULL, '867240:00:00', 1, NULL, false, '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', '\x013db3c4ce97d4b933fad5f98cfd58f4af85a80e6f1ef77d2c3ce202afd5f77cf3', '\xa5519fbd7c6fcf40eb717ed65454a29b00000084', 'running', 'alice', 'POST /pay', 'po revived', NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:14.203938+00', '2026-12-30 07:50:18.583373+00', NULL, NULL, NULL, '867240:00:00', 1, 502, true, '\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', '\x01ce97b3d41196366c1c129dfb9204adcfd2f4b6b713893dbe4e2dee6bde5ddd11', NULL, 'released', 'alice', 'POST /pay', 'po given its result', '\x0204e2650c983034fea49ddfd260058343b877eb65cfde148ef85d9051638c9a10b48f6b607d2094ea142177df1cf1bf869ab068adf101985a74c3e95d1fcd223cbae3dc9672bdb226d6b11b8494c78d71a225a5a533be449d40aaa1ee5ff5bba7a56af510af30e76753c4f4ed11c41d30ae1a7881823ee8c3d40d');
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:18.406965+00', '2026-12-30 07:50:18.406965+00', NULL, NULL, '2125-12-06 07:50:18.406965+00', '867240:00:00', 0, 410, false, '\x864a2db94b8a3372bd5385272d29178925aecde19ac0cf2530c055887bf4a605', '\x017061796f6e63653a2074686973206b6579207761732063616e63656c65642e20', NULL, 'finished', 'alice', 'DELETE *', NULL, NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:18.401379+00', '2026-12-30 07:50:18.410402+00', '2026-12-30 07:50:33.401379+00', NULL, '2125-12-06 07:50:18.410402+00', '867240:00:00', 1, 410, false, '\xee41427c3c5d857588979f137db4127db5fae87f5a1a8b5aa5b78d4464d2c95b', '\x017061796f6e63653a2074686973206b6579207761732063616e63656c65642e20', NULL, 'finished', 'alice', 'POST /pay', NULL, NULL);
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, expires_at, retention, attempts, response_status, effect, key_hash, request_hash, owner, state, scope, route, resource_id, response) VALUES ('2026-12-30 07:50:18.427671+00', '2026-12-30 07:50:18.43188+00', '2026-12-30 07:50:33.427671+00', NULL, NULL, '168:00:00', 1, 502, true, '\x94426f05296e83d8e66c74a3e4bfd57129d0a0fe973e9d6cdc7f9c6c6dc13d89', '\x01d89212d7a591f7387d7ee1b60109241101d572e5346941c1e5512fa69841898a', '\x8b3f445df097b9a3bc2c6303c4c0689000000084', 'unknown', 'alice', 'POST /refund', NULL, '\x01010000');
INSERT INTO payonce.idempotency_resolutions (key_hash, resolved_at, attempt, state, resolved_by, reason) VALUES ('\x2d744f5113683afc37418eb3121a730fcfba3f1b57ce1590b7b03c7d7f96df79', '2026-12-30 07:48:35.52962+00', 1, 'finished', 'ops', 'paid');
INSERT INTO payonce.idempotency_resolutions (key_hash, resolved_at, attempt, state, resolved_by, reason) VALUES ('\x94917ecdab64239f401c3790016a4136fb3773f308b87634e1e2e071c5f41f35', '2026-12-30 07:48:35.548597+00', 1, 'released', 'ops', 'not paid');
INSERT INTO payonce.idempotency_resolutions (key_hash, resolved_at, attempt, state, resolved_by, reason) VALUES ('\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', '2026-12-30 07:50:18.583373+00', 1, 'released', 'ops', 'step "send" was given its result: asked');
INSERT INTO payonce.idempotency_resolutions (key_hash, resolved_at, attempt, state, resolved_by, reason) VALUES ('\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', '2026-12-30 07:50:18.604012+00', 1, 'released', 'ops', 'step "send" never happened: asked');
INSERT INTO payonce.idempotency_resolutions (key_hash, resolved_at, attempt, state, resolved_by, reason) VALUES ('\x6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', '2026-12-30 07:50:18.620897+00', 1, 'released', 'ops', 'asked');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:48:37.566862+00', '2125-12-06 07:48:37.572077+00', '\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', 'po tried 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:48:37.566862+00', '2125-12-06 07:48:37.572077+00', '\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', 'po tried 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.122476+00', '2125-12-06 07:50:14.18702+00', '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', 'po unmarked 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.122476+00', '2125-12-06 07:50:14.18702+00', '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', 'po unmarked 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.195621+00', '2125-12-06 07:50:14.196383+00', '\x6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', 'po resolved 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.195621+00', '2125-12-06 07:50:14.196383+00', '\x6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', 'po resolved 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.199619+00', '2125-12-06 07:50:14.200233+00', '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', 'po once 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.199619+00', '2125-12-06 07:50:14.200233+00', '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', 'po once 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.203938+00', '2125-12-06 07:50:14.204484+00', '\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', 'po given its result 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.203938+00', '2125-12-06 07:50:14.204484+00', '\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', 'po given its result 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.209427+00', '2125-12-06 07:50:14.211612+00', '\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', 'po declined 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.209427+00', '2125-12-06 07:50:14.211612+00', '\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', 'po declined 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.220445+00', '2125-12-06 07:50:14.222888+00', '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', 'po not sent 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.220445+00', '2125-12-06 07:50:14.222888+00', '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', 'po not sent 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.235873+00', '2125-12-06 07:50:14.238162+00', '\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', 'po unsettled 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.235873+00', '2125-12-06 07:50:14.238162+00', '\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', 'po unsettled 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.250523+00', '2125-12-06 07:50:14.252309+00', '\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', 'po in doubt 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.250523+00', '2125-12-06 07:50:14.252309+00', '\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', 'po in doubt 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.26115+00', '2125-12-06 07:50:14.261881+00', '\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', 'po own 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.26115+00', '2125-12-06 07:50:14.261881+00', '\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', 'po own 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.266419+00', '2125-12-06 07:50:14.268645+00', '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', 'po never happened 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.266419+00', '2125-12-06 07:50:14.268645+00', '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', 'po never happened 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.275729+00', '2125-12-06 07:50:14.276484+00', '\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', 'po hurried 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.275729+00', '2125-12-06 07:50:14.276484+00', '\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', 'po hurried 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.299868+00', '2125-12-06 07:50:14.302191+00', '\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', 'po paid 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.299868+00', '2125-12-06 07:50:14.302191+00', '\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', 'po paid 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.337995+00', '2125-12-06 07:50:14.340172+00', '\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', 'po died in its call 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.337995+00', '2125-12-06 07:50:14.340172+00', '\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', 'po died in its call 2');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.350639+00', '2125-12-06 07:50:14.35131+00', '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', 'po revived 1');
INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id) VALUES ('2026-12-30 07:50:14.350639+00', '2125-12-06 07:50:14.35131+00', '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', 'po revived 2');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:48:37.566862+00', '2026-12-30 07:48:37.715569+00', NULL, 1000, NULL, 2, 2, '\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', '\x0204e2650c983034fe5b80e5461d77476148a4326ab0744fb29e97e0e8dbdd0739f09fa2c490857dd3c1f24e38eeda8f46a37b9162a699abb9a53639075d36fa592f061dbdd2711fd8394e1c9a5c658553c31e28d85eb398c165d26449e8182120fd0d0fc4295d9fe9acef0f9ca97fb228a8830d1eb4c2ea56dfb2a8a73b3ea9cf451f85051349ec620f229092a502fa0a4bd257c6a427');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.122476+00', NULL, NULL, NULL, NULL, NULL, 0, '\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', '\x0204e2650c983034fec15fea00b497a7a1e7626ec2bef48e7066c328465666ce6cd540e269de5f3dff522c899705e8e4b5b3f260e27fcbea34adcedc8a0b11f49441f413f73f3d78b1305f9765c88219d90f31043fd09cf125c02bbebee102aa551444127dccddd3951c1724b9fea8dc076054a1430e998e7511972bc64e5e8256d19a14e4986a83efc8d272a3ce8f2f1323b5fab78feffb9b46');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.199619+00', NULL, NULL, NULL, NULL, NULL, 0, '\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', '\x0204e2650c983034fe52e9abb2e9948bede63de9de2ece419840bea42003dc967e6e60034d810a9d556bed40eac5a5335fbdb61247f6c686d48c388fab417b1dfc51f8bc09c8ea6ceb59fc78d36223f40cf613d87c3c937b3efc95dce8888cc171abf275d2281cde11fb0e29869c7e767c727fa162d22f04d0530a43c5176e9f97ee9e42243c712f5f810ad26544cf0a763facfbad81a317a908d901af9a');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.209427+00', NULL, NULL, NULL, NULL, NULL, 0, '\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', '\x0204e2650c983034fea3e48840673ae276eb810b3f82ea2cbc1f7721d15ad7e718f2a19cda2137cef5184c68af960515810b0cf1dd691a992e6afbb263db28d7c0930e866c3adcc88902e606436dc3c07464c6fc29ed3c47d211e53590c2b403760b2ec0eb6d081434e93c0e9f9886e5da91624849a857fb3e74bf599343a4d8709eb95a4e1a820dd2844723c6718917bfe7c1bb435bf9630281');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.220445+00', NULL, NULL, NULL, NULL, NULL, 0, '\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', '\x0204e2650c983034fe1d59481d15cdfea2976ab59471052ff568ebe57d299564de024ad2393e55f9d27a0d104fbbaaae63e0d31b410d50ba3e11d2d0d1175415a7df76ba1ed1ac9d1a2eea91548792f126e6ba8be636254a5c288a356e4c2e98667b55e2cbd20b575cf494667654c4a06ffceeae81762a988f7cf2893387655966cc2104c8fc802fa4762a418e6f8b75028344080d1b096eed021a58449d88ac6bf7');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.235873+00', NULL, NULL, NULL, NULL, NULL, 0, '\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', '\x0204e2650c983034fe0015e73032a11dbe91b9fc4d15e7fcdfc8876d956d040aa0f25f8880812252a1daf032a759babfbba9dbc530b002d966c08d62ba41998cc1ef1f62a570b330af4dbe96611907b9080d40a94a3d53be00114ffe0b37bc6a0078052182d354ebcfa45b23c5cf19f48fc86cf4f4f502b3d4835286d2c995db1177cdc4799deb114240ad2507fd9c1efea771b733430bc8484507');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.250523+00', NULL, NULL, NULL, NULL, NULL, 0, '\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', '\x0204e2650c983034fe80416de8170056d30aff8b74bb5e6ee74eabfd3f39a45d6cc3ba79172a88f4fdf7773f89ba2852f1a725bf007e309504aefbcfc10826546b51703181b720af3165d83fa79b5f2033834a564c0a19932a86118bcba3eda4354ea7d8611f45c23726149aa17f3e44327b7eff8742543754962d9bc362c9895352ca8c156918741264734cba8908d0712e4505c951c407cd17');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.26115+00', NULL, NULL, NULL, NULL, NULL, 0, '\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', '\x0204e2650c983034fe3e84adb2a2cc45f767bc43403c3a7e89541d3c339a16bbdcb1fc5f6a78ac30effc54bde7a209b45765f7577f73dabff18db88688b3744bab4650ae4fade003c2e917ee27147fec8eda725170f95fafa2a142c00fff0eaf49c6c579182008df1e94e7cbb6daec16f6c9a02f90d77dd974faaca0679e24ff65e36e82364d95090113030aa3b74b728a33c1334e5941a439607069');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.337995+00', NULL, NULL, NULL, NULL, NULL, 0, '\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', '\x0204e2650c983034fedf4800890560214b892950ce721dfd2d5ad688868e2e1a10ef3227fdb55571ec70f8311e542110470ee7828c4d8b0d7864e8e06d1c36dc1c0d4e78cd3b26af26863ea439b0c248d5c45b14db32e73b7baaa4a015bf0859e93b00dc025acfe5b0719393c34be18d65f9ce7ff9ab448cf0171cdd445106ed61962a2f3fc153bee08afc0bf1959f82ae7861de7775192aa1c7c82f9e87906223e2');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.350639+00', NULL, NULL, NULL, NULL, NULL, 0, '\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', '\x0204e2650c983034fe6ca5450884a1d5790317f5b585b89f02167532db3c1a61978b23bfdd21e38e7bc4100f769db8764ee1b34d0aa626403324c9d3e8cb852efb6cdc82f61c0d2930f7a810c8193bbd1cb91d104a2bd7b22711f6b1e5bb6496353acc9071297311813385ff34bc69ed6aafa480575a391f3997f1ca3c08fe802d46bbe4b1b10a2e43ffa7a020b07dd40016a2db4dacdc47f0');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:18.427671+00', '2026-12-30 07:50:18.444683+00', '2026-12-30 07:50:33.444683+00', 1000, NULL, 1, 1, '\x94426f05296e83d8e66c74a3e4bfd57129d0a0fe973e9d6cdc7f9c6c6dc13d89', NULL);
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.203938+00', NULL, NULL, NULL, '2026-12-30 07:50:18.583373+00', NULL, 0, '\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', '\x0204e2650c983034fe8854b4275222f7c5b5177f401306d4521a4c84979698d6b4c390717778a6c2d0ccf16debf50ed79764d4c6d70da752c526f184413b9f5eecefd8401912d6961546d9a85294d4a1a9d5dcdb2ef642d917be43f1b4707051af29ac7f1370ec45973bf17d950d3da3c8e9b6db87ec229f234d90a30d4017229f43ef2bfb596c00d40a444e46523c00e27bdfc8fb0984282adf331bcfd161de420466ba8cd3c823fd76');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.266419+00', NULL, NULL, NULL, '2026-12-30 07:50:18.604012+00', NULL, 0, '\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', '\x0204e2650c983034fe4b73ea14ce899102b70de0640bc1178fa103fec8c8fdb57ae4c694b612b4e1cf9c0b4db5f74e88aa2cd76d3912359c9db4d3938e000834c06eacd10bbba1f8472e5b43146651583386ca513b75bdbff6f916fafc610910a6cf65de39711e9bd1524539504b8fe58b7e5021df3801b95e2e3b2f0c72d7b8633ed0dd93ded50169cc415b3622ed1b2197f1344f5230c70aaadfae6fc5b9956ced9aa845daaf37');
INSERT INTO payonce.idempotency_resumes (record_created_at, tried_at, held_until, backoff, hurried_at, held_attempt, tries, key_hash, request) VALUES ('2026-12-30 07:50:14.275729+00', NULL, NULL, NULL, '2026-12-30 07:50:18.634047+00', NULL, 0, '\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', '\x0204e2650c983034feb345e2cafb335d857db3cf2e85818edebfd9ceb43746186cadd6826548671e8d659f7a326a7f6348e6afcca48484418b442fce4a89a4a65beb1fde7f3a9013d9e61aae292c302f5918a8290ec7e82acac0f9839351795aa0a8695cbf192bade26d50248be21abe812edca291060e08572d68949cd46557392308423867682ba0cbb775fcffe4b2451ad6821212d0d729');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x67faf3d3d173fcc357133cb908f7da6df4625cc18a70d07d9fddb6930a6206d7', 'reserve', 1, '2026-12-30 07:48:35.439107+00', '\x0204e2650c983034feba0564543ff51a58df3a37c58dd9888c9113772c681e514791122b896391de1ad755f5d072cc10411dfabc802b91');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x78e3866b4d0b79e2f5a82b2f3fff8460ede2d220b573ccf097b36f3095245f17', 'reserve', 1, '2026-12-30 07:48:35.622947+00', '\x0122706f5f3122');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x6a4142e7c3dd9a62d491e7e59b0f6d252f5a2adfa0ba427b5221f794524eafd5', 'reserve', 1, '2026-12-30 07:48:35.672492+00', '\x0122706f5f3122');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x402c96f676e8fea64b71ca104037626f3e9d5c6845d501f23cb0afc9f9704aab', 'reserve', 1, '2026-12-30 07:48:35.72202+00', '\x0122706f5f3122');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x82de9c512591d05f8510ade6a1d69d61db6aa5f7a45ae62f39f9c7182ceba038', 'reserve', 1, '2026-12-30 07:48:37.574742+00', '\x0204e2650c983034fead02a35b61b232b3b34e6c05965fd27885522c3fbda7a841ac43fc7988926fe134969fa524580bb3fb567d87');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x45927715039d316e523605b56d1b25df0977d25349b1ff457bce012efb48d9b1', 'reserve', 2, '2026-12-30 07:50:14.19271+00', '\x0204e2650c983034fe9a378e395dc407d9244240f50ffe9b3667a7829029dafff937d3fcb5436e5b14fa95e10ddd3fc671ae366d30');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x6e80f16f439de9a0a0ce979d12e98560c9f8de0c5a3c4f17b81fc6863972607a', 'reserve', 1, '2026-12-30 07:50:14.197107+00', '\x0204e2650c983034fe7bc0b0f8ce921f57580352acae2fdd876629ba8cf38f06079a3d731526afb00e790b23a6551d98948c279234');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xd60c402f7555e839c09909948135820eff559d356e711a568e464ad5990accd5', 'reserve', 1, '2026-12-30 07:50:14.200879+00', '\x0204e2650c983034fe52b4a021ed1376e7d8e3bee861e14ca94155b16d57ff37141f0b4f4ca243fecbe6e28aa2791a8228d3a79f7d');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', 'reserve', 1, '2026-12-30 07:50:14.205147+00', '\x0204e2650c983034fe2c869bed5286ac5b225570c5c3365f740057240ae5ba07949b429145d1971098811c5baa3b3a1f38158faeee');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x5c955137f76f6459e27a8545a3fa8fee3ee68774c547cb9e131c318e54321619', 'reserve', 1, '2026-12-30 07:50:14.214056+00', '\x0204e2650c983034fe54aa43153a5bee7bda46f173aa8727765403167be82f66b73db0705d57f0090aebc56bb8a1550d13e8083629');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xb43a7053b39342bc974f376768308d4f803e60264edd717b34e29203ba67cf8d', 'reserve', 1, '2026-12-30 07:50:14.225392+00', '\x0204e2650c983034fe270785a36449fc7d139bc747ebe072ff94d2d6adf9f4084cd6feecf557978babe9b1baf437d0e094aac018df');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', 'reserve', 1, '2026-12-30 07:50:14.244684+00', '\x0204e2650c983034feeeccc2525c9d1c358dcd2d7679eca3d14b3e0a55aa6b8c5d7264ba3cbb9a2eecd6fc41bbbdb13a46006aaf31');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xe6a80b14d3c1b99325e2d14c1718ab226bfdd0c05b9934297717798f7bcb81f6', 'send', 1, '2026-12-30 07:50:14.247302+00', '\x0204e2650c983034fe702cbe2b59b4649173dd3b6dc7da27a289cddc06b5542713242fd8a6ddb984c0fa9a75753e94acae9949951e5bfc');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x3c1326a7680a5c6262cbe61b766a77e90e1883465bd8d29782ffb72252d3d173', 'reserve', 1, '2026-12-30 07:50:14.25302+00', '\x0204e2650c983034fec9c21dc2dfaf1fbb89347c884da0bc8f358354d2a43be59b6b814b4561344365ae0a0d469abc56fec214c34e');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xa6a05f02abb20897c9dc30df5b6d87a91fb02205e355fcd055d3b82c8781f501', 'reserve', 1, '2026-12-30 07:50:14.26239+00', '\x0204e2650c983034fe3cf279b8b603549a56ec178cf775e3bdb7971b26f6e9de80dc7ff2e3f467ec86fed64391effbb0764c3dd008');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xa4a06a28d4c2098f8b6d4f4fe2700dde1b7546b8527299c4162fae240211b053', 'reserve', 1, '2026-12-30 07:50:14.271098+00', '\x0204e2650c983034fe0e61b8137008d2bcb01545d5d8fd8296b414aa06ce0dc92fa0deb86572a27793370009fe6a3e6e508538db97');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x1229903d62f999310a0e18f2eebdef3e5b97ad29873daf9e53c1ebfee5ff4732', 'reserve', 1, '2026-12-30 07:50:14.276943+00', '\x0204e2650c983034fea05e7b4ff36d52a75d73e5b5bfcf7d683c05c3387e342a9d7bd65358c00f7fc31f77dd8e0ad791f09438454e');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', 'reserve', 1, '2026-12-30 07:50:14.311906+00', '\x0204e2650c983034fecbe086ffecd2c6e79b9ee7d85a11bce4e32dd9af64d388a6b3740768c444bd787bb235f19ba4dfadf8e6b366');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', 'send', 1, '2026-12-30 07:50:14.314335+00', '\x0204e2650c983034fe6cb22dd33c03f3f124a3983317842989cf01b67b530ffbfa5eb4f9bf14983c01ea9a2682dd66de56d2a9ad9d3f81');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x6bd69a123069d92b3e8248ae7a0a4e27d266261b7f65ea00adfc960fdeb1eca1', 'settle', 1, '2026-12-30 07:50:14.315104+00', '\x0204e2650c983034fed7335adea8029e1521fcb975d6d28004fc4b939d8e4349f112416aa2cfe97ed22b4412f045031558d2c5b192dc67');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xfc2c0924063bf3c35574b52b17d0fba324df62e9bd5342be84002db71a07feff', 'reserve', 1, '2026-12-30 07:50:14.342542+00', '\x0204e2650c983034fef8e23c7a97f4a4c62f706cd4f879571af2fe08c07d51b6481a3ca696330ff898a11198106565fa4bb3ac3cb5');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\x5d76840ddb54efdc4caa475ea7d3e0dfaf5550c54f8fec2d2f069295ee08cef7', 'reserve', 1, '2026-12-30 07:50:14.352+00', '\x0204e2650c983034fe768f701175d1b88fb4bda48c29b366d76dfbdbb37ce5647d63efe47d806042587e3353f40287cff426d6d334');
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, finished_at, result) VALUES ('\xf7dd99d7251cc83ad1fe43f80c0ef410ea777ed628030b2fd6ab41352255ab6c', 'send', 1, '2026-12-30 07:50:18.593311+00', '\x0204e2650c983034feb2e8cdfbc9fd207a775262668afad418032d1b5be0ee4cb23e14301a39ddb2b2a5776b08a85718e016d54ea0c0faf54240');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (1, 1, '2026-12-30 07:48:34.742144+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (2, 1, '2026-12-30 07:48:34.818459+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (3, 1, '2026-12-30 07:48:34.838709+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (4, 1, '2026-12-30 07:48:34.85868+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (5, 1, '2026-12-30 07:48:34.871868+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (6, 1, '2026-12-30 07:48:34.887041+00');
INSERT INTO payonce.migrations (version, oldest_code, applied_at) VALUES (7, 1, '2026-12-30 07:48:34.89971+00');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.938454+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 1, 'early', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.943351+00', NULL, NULL, 0, 1000, 1, 'pending', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.94654+00', NULL, NULL, 0, 1000, 1, 'authorized', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.949602+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'authorized', 'authorized', 'auth', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.962034+00', NULL, NULL, 0, 1000, 1, 'succeeded', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.965149+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'succeeded', 'succeeded', 'sale', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.972193+00', NULL, NULL, 0, 1000, 1, 'canceled', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.973944+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'canceled', 'authorized', 'auth', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.979968+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 3, 'canceled', 'canceled', 'cancel', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.981637+00', NULL, NULL, 0, 1000, 1, 'partially_refunded', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.98484+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'partially_refunded', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.993194+00', '2001-09-09 01:46:40+00', NULL, 1, 300, 3, 'partially_refunded', 'refunded', 'refund', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.996627+00', NULL, NULL, 0, 1000, 1, 'refunded', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:35.999767+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'refunded', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.006714+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 3, 'refunded', 'refunded', 'refund', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.010154+00', NULL, NULL, 0, 1000, 1, 'capturing', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.016307+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'capturing', 'authorized', 'auth', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.024583+00', NULL, NULL, 0, 1000, 1, 'captured', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.033281+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'captured', 'authorized', 'auth', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.035354+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 3, 'captured', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.040454+00', NULL, NULL, 0, 1000, 1, 'failed', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.044813+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'failed', 'failed', 'auth', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.049422+00', NULL, NULL, 0, 1000, 1, 'conflict', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.05638+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'conflict', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.063748+00', '2001-09-09 01:46:40+00', NULL, 1, 900, 3, 'conflict', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.073697+00', NULL, '2125-12-06 07:48:36.073697+00', 0, 200, 3, 'capturing', 'capture', '', 'op', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.076014+00', NULL, '2125-12-06 07:48:36.076014+00', 0, 200, 4, 'captured', 'refund', '', 'op', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.084772+00', NULL, NULL, 0, 0, 5, 'captured', 'abort', '', 'op', '', 'a mistake');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:48:36.087785+00', NULL, NULL, 0, 0, 4, 'conflict', 'acknowledge', '', '', '', 'asked');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:50:18.461397+00', NULL, NULL, 0, 1000, 1, 'surplus', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:50:18.46331+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'surplus', 'captured', 'capture', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:50:18.464611+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 3, 'surplus', 'captured', 'again', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:50:18.465782+00', '2001-09-09 01:46:40+00', NULL, 1, 300, 4, 'surplus', 'refunded', 'refund', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:50:18.467062+00', NULL, NULL, 0, 1000, 1, 'after_failure', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:50:18.468293+00', '2001-09-09 01:46:40+00', NULL, 1, 1000, 2, 'after_failure', 'canceled', 'cancel', '', 'EUR', '');
INSERT INTO payonce.payment_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payment_id, kind, reference, operation, currency, note) VALUES ('2026-12-30 07:50:18.469365+00', '2001-09-09 02:46:40+00', NULL, 2, 1000, 3, 'after_failure', 'authorized', 'again', '', 'EUR', '');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:48:35.938454+00', NULL, 0, 0, 0, 0, 1, false, 'early', '', '');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:48:35.943351+00', NULL, 1000, 0, 0, 0, 1, false, 'pending', 'pending', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:48:35.949602+00', NULL, 1000, 0, 0, 0, 2, false, 'authorized', 'authorized', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:48:35.965149+00', NULL, 1000, 1000, 0, 0, 2, false, 'succeeded', 'succeeded', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:48:35.979968+00', NULL, 1000, 0, 0, 0, 3, false, 'canceled', 'canceled', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:48:35.993194+00', NULL, 1000, 1000, 300, 0, 3, false, 'partially_refunded', 'partially_refunded', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:48:36.006714+00', NULL, 1000, 1000, 1000, 0, 3, false, 'refunded', 'refunded', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:48:36.044813+00', NULL, 1000, 0, 0, 0, 2, false, 'failed', 'failed', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:48:36.073697+00', '2125-12-06 07:48:36.073697+00', 1000, 0, 0, 0, 3, false, 'capturing', 'capturing', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:48:36.084772+00', NULL, 1000, 1000, 0, 0, 5, false, 'captured', 'captured', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:48:36.087785+00', NULL, 1000, 900, 0, 0, 4, false, 'conflict', 'captured', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.465782+00', NULL, 1000, 1000, 0, 0, 4, true, 'surplus', 'captured', 'EUR');
INSERT INTO payonce.payments (updated_at, stuck_at, amount, captured, refunded, refunding, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.469365+00', NULL, 1000, 0, 0, 0, 3, true, 'after_failure', 'canceled', 'EUR');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.471236+00', NULL, '2125-12-06 07:50:18.471236+00', 0, 1000, 1, 'outcomes', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.473034+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.473034+00', 1, 1000, 2, 'outcomes', 'failed', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.474174+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.474174+00', 2, 1000, 3, 'outcomes', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.475877+00', NULL, '2125-12-06 07:50:18.475877+00', 0, 1000, 1, 'acknowledged', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.476992+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.476992+00', 1, 1000, 2, 'acknowledged', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.478088+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.478088+00', 1, 1000, 3, 'acknowledged', 'paid', 'U', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.479141+00', NULL, '2125-12-06 07:50:18.479141+00', 0, 1000, 1, 'unknown transfer', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.479902+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.479902+00', 1, 1000, 2, 'unknown transfer', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.48075+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.48075+00', 1, 900, 3, 'unknown transfer', 'returned', 'R', 'X', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.48155+00', NULL, '2125-12-06 07:50:18.48155+00', 0, 1000, 1, 'pending', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.482292+00', NULL, '2125-12-06 07:50:18.482292+00', 0, 1000, 1, 'sent again', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.483041+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.483041+00', 1, 1000, 2, 'sent again', 'failed', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.484087+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.484087+00', 1, 1000, 3, 'sent again', 'paid', 'U', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.485047+00', NULL, '2125-12-06 07:50:18.485047+00', 0, 1000, 1, 'twice', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.485872+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.485872+00', 1, 1000, 2, 'twice', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.486659+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.486659+00', 1, 1000, 3, 'twice', 'paid', 'U', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.487443+00', NULL, '2125-12-06 07:50:18.487443+00', 0, 1000, 1, 'in_transit', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.488217+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.488217+00', 1, 1000, 2, 'in_transit', 'accepted', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.489214+00', NULL, '2125-12-06 07:50:18.489214+00', 0, 1000, 1, 'reversal failed', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.490131+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.490131+00', 1, 1000, 2, 'reversal failed', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.491131+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.491131+00', 1, 1000, 3, 'reversal failed', 'reversed', 'V', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.492177+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.492177+00', 1, 1000, 4, 'reversal failed', 'reversal_failed', 'V', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.4932+00', NULL, '2125-12-06 07:50:18.4932+00', 0, 1000, 1, 'back both ways', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.495774+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.495774+00', 1, 1000, 2, 'back both ways', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.497462+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.497462+00', 1, 900, 3, 'back both ways', 'returned', 'R', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.498582+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.498582+00', 1, 1000, 4, 'back both ways', 'reversed', 'V', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.499691+00', NULL, '2125-12-06 07:50:18.499691+00', 0, 1000, 1, 'more than sent', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.505142+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.505142+00', 1, 1000, 2, 'more than sent', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.506266+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.506266+00', 1, 1100, 3, 'more than sent', 'returned', 'R', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.507495+00', NULL, '2125-12-06 07:50:18.507495+00', 0, 1000, 1, 'too much', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.508719+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.508719+00', 1, 1100, 2, 'too much', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.50977+00', NULL, '2125-12-06 07:50:18.50977+00', 0, 1000, 1, 'too little', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.510699+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.510699+00', 1, 900, 2, 'too little', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.511772+00', NULL, '2125-12-06 07:50:18.511772+00', 0, 1000, 1, 'paid', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.516211+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.516211+00', 1, 1000, 2, 'paid', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.518131+00', NULL, '2125-12-06 07:50:18.518131+00', 0, 1000, 1, 'failed', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.519188+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.519188+00', 1, 1000, 2, 'failed', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.52032+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.52032+00', 1, 1000, 3, 'failed', 'failed', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.521357+00', NULL, '2125-12-06 07:50:18.521357+00', 0, 1000, 1, 'canceled', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.522332+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.522332+00', 1, 1000, 2, 'canceled', 'canceled', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.523367+00', NULL, '2125-12-06 07:50:18.523367+00', 0, 1000, 1, 'reversed', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.524357+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.524357+00', 1, 1000, 2, 'reversed', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.528639+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.528639+00', 1, 1000, 3, 'reversed', 'reversed', 'V', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.529751+00', NULL, '2125-12-06 07:50:18.529751+00', 0, 1000, 1, 'currency', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.530728+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.530728+00', 1, 1000, 2, 'currency', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.531766+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.531766+00', 1, 1000, 3, 'currency', 'failed', 'U', '', 'USD', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.532837+00', NULL, '2125-12-06 07:50:18.532837+00', 0, 1000, 1, 'amounts', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.533752+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.533752+00', 1, 1000, 2, 'amounts', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.534711+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.534711+00', 1, 900, 3, 'amounts', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.535688+00', NULL, '2125-12-06 07:50:18.535688+00', 0, 1000, 1, 'returned', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.536663+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.536663+00', 1, 1000, 2, 'returned', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.540199+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.540199+00', 1, 900, 3, 'returned', 'returned', 'R', 'T', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.541189+00', NULL, '2125-12-06 07:50:18.541189+00', 0, 0, 4, 'acknowledged', 'acknowledge', '', '', '', 'asked');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.54222+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.54222+00', 1, 1000, 1, 'early', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.543399+00', NULL, '2026-12-30 07:50:18.544399+00', 0, 1000, 1, 'stuck', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.552087+00', NULL, '2125-12-06 07:50:18.552087+00', 0, 1000, 1, 'polled', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.56098+00', NULL, '2125-12-06 07:50:18.56098+00', 0, 1000, 1, 'watched', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.563195+00', '2001-09-09 01:46:40+00', '2125-12-06 07:50:18.563195+00', 1, 1000, 2, 'watched', 'paid', 'T', '', 'EUR', '');
INSERT INTO payonce.payout_log (recorded_at, provider_time, deadline, provider_sequence, amount, "position", payout_id, kind, reference, transfer, currency, note) VALUES ('2026-12-30 07:50:18.565162+00', NULL, '2125-12-06 07:50:18.565162+00', 0, 1000, 1, 'overtaken', 'create', '', '', 'EUR', '');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.474174+00', NULL, 1000, 0, 0, 1000, 0, 3, true, 'outcomes', 'failed', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.48075+00', NULL, 1000, 0, 1000, 0, 0, 3, true, 'unknown transfer', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.48155+00', '2125-12-06 07:50:18.48155+00', 1000, 1000, 0, 0, 0, 1, false, 'pending', 'pending', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.484087+00', NULL, 1000, 0, 1000, 0, 0, 3, false, 'sent again', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.486659+00', NULL, 1000, 0, 1000, 0, 0, 3, true, 'twice', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.488217+00', '2125-12-06 07:50:18.488217+00', 1000, 1000, 0, 0, 0, 2, false, 'in_transit', 'in_transit', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.492177+00', NULL, 1000, 0, 1000, 0, 0, 4, false, 'reversal failed', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.498582+00', NULL, 1000, 0, 0, 1000, 0, 4, true, 'back both ways', 'returned', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.506266+00', NULL, 1000, 0, 0, 1000, 0, 3, true, 'more than sent', 'returned', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.508719+00', NULL, 1000, 0, 1000, 0, 0, 2, true, 'too much', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.510699+00', '2125-12-06 07:50:18.510699+00', 1000, 100, 900, 0, 0, 2, true, 'too little', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.516211+00', NULL, 1000, 0, 1000, 0, 0, 2, false, 'paid', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.52032+00', NULL, 1000, 0, 0, 1000, 0, 3, false, 'failed', 'failed', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.522332+00', NULL, 1000, 0, 0, 1000, 0, 2, false, 'canceled', 'canceled', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.528639+00', NULL, 1000, 0, 0, 1000, 0, 3, false, 'reversed', 'reversed', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.531766+00', NULL, 1000, 0, 1000, 0, 0, 3, true, 'currency', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.534711+00', NULL, 1000, 0, 1000, 0, 0, 3, true, 'amounts', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.540199+00', NULL, 1000, 0, 100, 900, 0, 3, false, 'returned', 'returned', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.541189+00', NULL, 1000, 0, 1000, 0, 0, 4, false, 'acknowledged', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.54222+00', NULL, 0, 0, 0, 0, 0, 1, false, 'early', '', '');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.543399+00', '2026-12-30 07:50:18.544399+00', 1000, 1000, 0, 0, 0, 1, false, 'stuck', 'pending', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.552087+00', '2125-12-06 07:50:18.552087+00', 1000, 1000, 0, 0, 1, 1, false, 'polled', 'pending', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.563195+00', NULL, 1000, 0, 1000, 0, 2, 2, false, 'watched', 'paid', 'EUR');
INSERT INTO payonce.payouts (updated_at, stuck_at, amount, held, paid, back, poll_turn, version, conflicted, id, state, currency) VALUES ('2026-12-30 07:50:18.565162+00', '2125-12-06 07:50:18.565162+00', 1000, 1000, 0, 0, 1, 1, false, 'overtaken', 'pending', 'EUR');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-30 07:48:35.7278+00', '2026-12-30 07:48:35.734717+00', '2125-12-06 07:48:35.734717+00', NULL, NULL, NULL, NULL, 1, 0, 'plain', 'done', 'paid', 'done', '\x4e52434b494c52353457444a3351325932494d565a5248374844', '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-30 07:48:35.746542+00', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 'plain', 'failed', 'paid', 'failed', '\x4933503542434955363749464c354152355a554e37564b48504f', '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-30 07:48:35.758824+00', '2026-12-30 07:48:35.761021+00', '2125-12-06 07:48:35.761021+00', NULL, NULL, NULL, NULL, 1, 0, 'sealed', 'done', 'paid', 'done', '\x345a453248324d374d4857515a4c4d49494d4155573656524b33', '\x0204e2650c983034fe65c8cb4f0b243f84a141d725623311fa07605cc7c0b9e310114d7f340dcbeec90608c6331bbbfbdddf144d72305d92dae68fdeb3b80fe45520ce9e65359449cb622c468bf49cdb6d', '\x0204e2650c983034fe8262ce1cf7fd5faab28347931fcf4f46d5d7f2e4d00d1d05e4973cfbcb84e3d31b955d57dc796eb6ebab7ae5f0baf6');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-30 07:48:35.774278+00', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 'sealed', 'failed', 'paid', 'failed', '\x483337474634374335344f32514c57453244494b34494f37504a', '\x0204e2650c983034fe4ce1932ab9a44d06a04ed432bc6fcfc9a44ced8de080ec20fd5cb4f0964d363f8f323364b1030a2e645c82b7aa4c7d91dec1f64b0d6f50538f9a637efa527b5b1b4fd6decaecefa7', '\x0204e2650c983034fe783d8a494eb6bc51f958755ad621559a6a3f32a8cf4cb3904993574e0bb6dc7be4208116482921a0005e0b400744f0');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-30 07:48:35.754994+00', NULL, NULL, '2125-12-30 07:48:35.791562+00', NULL, NULL, NULL, 1, 0, 'plain', 'running', 'paid', 'running', '\x55554c504d4c59524a515a3233495244525545524e5150594e35', '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-30 07:48:35.789725+00', NULL, NULL, '2125-12-30 07:48:35.791562+00', NULL, NULL, NULL, 1, 0, 'sealed', 'running', 'paid', 'running', '\x53454e424853565750564c57364e52533447515641594158345a', '\x0204e2650c983034fe38632ea079d2d7514559426e4f9436d6c49b5df3488d58b20ebce795a7f44064495380d139280f793c324cce3e261b0ca7d2b6f64bdba6c1b1c2883af5fd3729848acda839ca72cf', '\x0204e2650c983034fe8f8e4837cc5b90cfb8c590680b265f41e0c472a00f0f2e9cef0b5ac0d0bea84e59429a513e956f3d8f9c10d1a2cd56');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-30 07:48:35.800037+00', NULL, NULL, NULL, '2026-12-30 07:48:35.800037+00', NULL, NULL, 0, 1, 'queued', 'pending', 'paid', 'pending', NULL, '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-29 07:50:18.456879+00', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 'held', 'late', 'paid', 'failed', '\x4f444f42444c5037434d524e52445135444d525a34454a594a45', '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, lease_until, queued_at, replay_at, account_lock, attempts, ticket, source, event_id, event_type, status, owner, payload_hash, payload) VALUES ('2026-12-30 07:50:18.665008+00', NULL, NULL, NULL, NULL, '2026-12-30 07:50:18.669161+00', NULL, 1, 0, 'replayed', 'failed', 'paid', 'failed', '\x5744534656374e4535374b5557534f54415748324c575158444e', '\x016f30150d19144c81c3691a12d72c1f7456734e824934d351d2d3efcde6e1f343', '\x01706169642000ff');
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (1, 'available', 0, 32767, NULL, '2026-12-30 07:48:35.800037+00', NULL, '2026-12-30 07:48:35.803078+00', 1, '{"id": "dbfe7f1f-c4cb-4a18-a0db-ff3240134dc6", "topic": "payonce.webhook.queued", "payload": "ATE6cGVuZGluZw=="}', NULL, NULL, 'payonce_message', '{}', 'topic_f0a41bb29bdfee7118958852acb70375', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (2, 'available', 0, 32767, NULL, '2026-12-30 07:48:35.829084+00', NULL, '2026-12-30 07:48:35.830778+00', 1, '{"id": "waiting", "topic": "new", "payload": "AXBhaWQgAP8=", "recipient": "shop"}', NULL, NULL, 'payonce_message', '{}', 'topic_11507a0e2f5e69d5dfa40a62a1bd7b6e', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (3, 'available', 0, 32767, NULL, '2026-12-30 07:48:35.834483+00', NULL, '2026-12-30 07:48:35.836733+00', 1, '{"id": "sealed", "topic": "new", "payload": "AgTiZQyYMDT+yacdsvJBt8fJ5qOcnaT2a/zfnnUpLMLmIMSGhM4yy9CHsgcqKkFEAy0wxkfiwrg=", "recipient": "shop"}', NULL, NULL, 'payonce_message', '{}', 'topic_11507a0e2f5e69d5dfa40a62a1bd7b6e', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (6, 'running', 1, 32767, '2026-12-30 07:48:35.903232+00', '2026-12-30 07:48:35.840755+00', NULL, '2026-12-30 07:48:35.84127+00', 1, '{"id": "running", "topic": "tried", "payload": "AXBhaWQgAP8=", "recipient": "shop"}', '{vm_2026_12_30T07_48_35_842438}', NULL, 'payonce_message', '{}', 'topic_b90bc9390bcd6bad933160c81fb4d701', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (5, 'available', 1, 32767, '2026-12-30 07:48:35.903232+00', '2026-12-30 07:48:35.839303+00', NULL, '2026-12-30 07:48:36.636904+00', 1, '{"id": "failed", "topic": "tried", "payload": "AXBhaWQgAP8=", "recipient": "shop"}', '{vm_2026_12_30T07_48_35_842438}', '{"{\"at\": \"2026-12-30T07:48:35.908631824Z\", \"error\": \"down\", \"trace\": \"\", \"attempt\": 1}"}', 'payonce_message', '{}', 'topic_b90bc9390bcd6bad933160c81fb4d701', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (4, 'cancelled', 1, 32767, '2026-12-30 07:48:35.903232+00', '2026-12-30 07:48:35.838604+00', '2026-12-30 07:48:35.909186+00', '2026-12-30 07:48:35.838879+00', 1, '{"id": "dead", "topic": "tried", "payload": "AXBhaWQgAP8=", "recipient": "shop"}', '{vm_2026_12_30T07_48_35_842438}', '{"{\"at\": \"2026-12-30T07:48:35.909078311Z\", \"error\": \"JobCancelError: gone\", \"trace\": \"\", \"attempt\": 1}"}', 'payonce_message', '{}', 'topic_b90bc9390bcd6bad933160c81fb4d701', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (7, 'available', 0, 32767, NULL, '2026-12-30 07:48:36.073263+00', NULL, '2026-12-30 07:48:36.07436+00', 1, '{"id": "48079b53-a3d1-855f-9984-eb0f97245386", "topic": "payonce.payment.operation", "payload": "AXsicGF5bWVudCI6ImNhcHR1cmluZyIsIm9wZXJhdGlvbiI6Im9wIn0="}', NULL, NULL, 'payonce_message', '{}', 'topic_db350753eb05a416a4a097440878f50c', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (8, 'available', 0, 32767, NULL, '2026-12-30 07:48:36.075677+00', NULL, '2026-12-30 07:48:36.076442+00', 1, '{"id": "f3107953-f702-84a6-9fc9-2cd7f22be9c4", "topic": "payonce.payment.operation", "payload": "AXsicGF5bWVudCI6ImNhcHR1cmVkIiwib3BlcmF0aW9uIjoib3AifQ=="}', NULL, NULL, 'payonce_message', '{}', 'topic_db350753eb05a416a4a097440878f50c', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (9, 'available', 0, 32767, NULL, '2026-12-30 07:50:18.551183+00', NULL, '2026-12-30 07:50:18.559938+00', 1, '{"id": "aca65458-163b-4a54-8505-d801f3f5eb5f", "topic": "payonce.payout.poll", "payload": "AXsicGF5b3V0IjoicG9sbGVkIiwicG9sbCI6eyJ0dXJuIjoxfX0="}', NULL, NULL, 'payonce_message', '{}', 'topic_ae08cce13076de541ef8cdd53266578f', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (10, 'available', 0, 32767, NULL, '2026-12-30 07:50:18.560455+00', NULL, '2026-12-30 07:50:18.562931+00', 1, '{"id": "2d073d94-c8fd-4246-b9ec-93c36581771d", "topic": "payonce.payout.poll", "payload": "AXsicGF5b3V0Ijoid2F0Y2hlZCIsInBvbGwiOnsidHVybiI6MX19"}', NULL, NULL, 'payonce_message', '{}', 'topic_ae08cce13076de541ef8cdd53266578f', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (11, 'available', 0, 32767, NULL, '2026-12-30 07:50:18.562502+00', NULL, '2026-12-30 07:50:18.564844+00', 1, '{"id": "ccb0dbe2-47e6-46e2-89cb-e5e1b9d1f2f8", "topic": "payonce.payout.poll", "payload": "AXsicGF5b3V0Ijoid2F0Y2hlZCIsInBvbGwiOnsidHVybiI6MiwidW50aWwiOiIyMTI1LTEyLTA2VDA3OjUwOjE4LjU2MzE5NVoifX0="}', NULL, NULL, 'payonce_message', '{}', 'topic_ae08cce13076de541ef8cdd53266578f', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (12, 'available', 0, 32767, NULL, '2026-12-30 07:50:18.564672+00', NULL, '2026-12-30 07:50:18.568936+00', 1, '{"id": "98dce5ee-c80f-4d2a-913a-27796e4c0117", "topic": "payonce.payout.poll", "payload": "AXsicGF5b3V0Ijoib3ZlcnRha2VuIiwicG9sbCI6eyJ0dXJuIjoxfX0="}', NULL, NULL, 'payonce_message', '{}', 'topic_ae08cce13076de541ef8cdd53266578f', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (13, 'available', 0, 32767, NULL, '2026-12-30 07:50:18.568342+00', NULL, '2026-12-30 07:50:18.572108+00', 1, '{"id": "ca443f54-ca58-4c74-a453-f378f57a2494", "topic": "payonce.payout.fact", "payload": "AXsicGF5b3V0Ijoib3ZlcnRha2VuIiwiZmFjdCI6eyJraW5kIjoicGFpZCIsInJlZmVyZW5jZSI6IlQiLCJhbW91bnQiOjEwMDAsImN1cnJlbmN5IjoiRVVSIiwidGltZSI6IjIwMDEtMDktMDlUMDE6NDY6NDBaIiwic2VxdWVuY2UiOjF9fQ=="}', NULL, NULL, 'payonce_message', '{}', 'topic_75dc3113c1f175e768b5286f3971e209', '{}', NULL, NULL);
INSERT INTO payonce.river_job (id, state, attempt, max_attempts, attempted_at, created_at, finalized_at, scheduled_at, priority, args, attempted_by, errors, kind, metadata, queue, tags, unique_key, unique_states) VALUES (14, 'available', 1, 32767, '2026-12-30 07:50:18.688054+00', '2026-12-30 07:50:18.670701+00', NULL, '2026-12-30 07:50:18.758393+00', 1, '{"id": "retry", "topic": "acted on", "payload": "AQ=="}', '{vm_2026_12_30T07_50_18_672143}', NULL, 'payonce_message', '{}', 'topic_9e4cff836154f0ba8447141b2d256e23', '{}', NULL, NULL);
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 1, '2026-12-30 07:48:34.939312+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 2, '2026-12-30 07:48:34.945702+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 3, '2026-12-30 07:48:34.970071+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 4, '2026-12-30 07:48:34.973659+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 5, '2026-12-30 07:48:34.981861+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 6, '2026-12-30 07:48:35.002875+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 7, '2026-12-30 07:48:35.008068+00');
INSERT INTO payonce.river_migration (line, version, created_at) VALUES ('main', 8, '2026-12-30 07:48:35.020601+00');
INSERT INTO payonce.river_queue (name, created_at, metadata, paused_at, updated_at) VALUES ('topic_b90bc9390bcd6bad933160c81fb4d701', '2026-12-30 07:48:35.89043+00', '{}', NULL, '2026-12-30 07:48:35.89043+00');
INSERT INTO payonce.river_queue (name, created_at, metadata, paused_at, updated_at) VALUES ('topic_9e4cff836154f0ba8447141b2d256e23', '2026-12-30 07:50:18.68208+00', '{}', NULL, '2026-12-30 07:50:18.68208+00');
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
