package com.example.ledger;

import com.example.Scenario;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;

/** Statements on a long-lived HikariCP connection are never closed. An H2 database in memory is larger than they are. */
public class UnclosedStatements extends Scenario {
    static final HikariDataSource pool = new HikariDataSource();
    static Reconciler reconciler;

    protected void run() throws Exception {
        pool.setJdbcUrl("jdbc:h2:mem:ledger");
        pool.setMaximumPoolSize(2);
        reconciler = new Reconciler(pool.getConnection());
        reconciler.connection.createStatement().execute(
            "create table receipt(id int primary key, scan varbinary) as select x, cast(repeat(x || 'r', 6000) as varbinary) from system_range(100, 999)");
        for (int i = 0; i < 1200; i++) reconciler.check(new byte[8 * KB]);
    }
}

class Reconciler {
    final Connection connection;

    Reconciler(Connection connection) {
        this.connection = connection;
    }

    void check(byte[] scan) throws SQLException {
        PreparedStatement statement = connection.prepareStatement("select count(*) from receipt where id = 100 and scan = ?");
        statement.setBytes(1, scan);
        statement.executeQuery().next();
        if (Scenario.fixed) statement.close();
    }
}
