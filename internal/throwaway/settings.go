package throwaway

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// settingsSQL writes the statements that give database $2 the settings of $1, those for single roles
// included. SET would take a quoted list for one element, so lists go through set_config, which reads
// them as they are stored.
const settingsSQL = `
SELECT CASE WHEN name IN ('search_path', 'temp_tablespaces', 'local_preload_libraries', 'session_preload_libraries')
	THEN format('SELECT pg_catalog.set_config(%L, %L, true); ALTER %s SET %I FROM CURRENT', name, value, target, name)
	ELSE format('ALTER %s SET %I = %L', target, name, value) END
FROM (
	SELECT split_part(setting, '=', 1) AS name, substr(setting, strpos(setting, '=') + 1) AS value,
		CASE setrole WHEN 0 THEN format('DATABASE %I', $2::text)
			ELSE format('ROLE %s IN DATABASE %I', setrole::regrole, $2::text) END AS target
	FROM pg_db_role_setting, unnest(setconfig) AS setting
	WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = $1)
) AS settings`

// copySettings repeats ALTER DATABASE … SET, which CREATE DATABASE does not take from its template.
func copySettings(ctx context.Context, conn *pgx.Conn, from, to string) error {
	rows, _ := conn.Query(ctx, settingsSQL, from, to) // CollectRows returns the error
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return fmt.Errorf("read its settings: %w", err)
	}
	for _, sql := range statements {
		if _, err := conn.Exec(ctx, sql); err != nil {
			return fmt.Errorf("copy its settings: %w", err)
		}
	}
	return nil
}
