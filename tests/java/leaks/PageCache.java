package com.example.warehouse;

import com.example.Scenario;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.Statement;

/** Healthy: an H2 database in a file, with its cache of pages full, behind HikariCP. */
public class PageCache extends Scenario {
    static final HikariDataSource pool = new HikariDataSource();

    protected void run() throws Exception {
        pool.setJdbcUrl("jdbc:h2:./warehouse;CACHE_SIZE=24576");
        pool.setMaximumPoolSize(4);
        try (Connection connection = pool.getConnection(); Statement statement = connection.createStatement()) {
            statement.execute("create table part(id int primary key, drawing varbinary)");
            for (int from = 1000; from < 5000; from += 200) {
                statement.execute("insert into part select x, cast(repeat(x, 2000) as varbinary) from system_range(" + from + ", " + (from + 199) + ")");
            }
            statement.execute("checkpoint");
            statement.execute("select sum(length(drawing)) from part");
        }
    }
}
