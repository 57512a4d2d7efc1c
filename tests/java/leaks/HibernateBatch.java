package com.example.imports;

import com.example.Scenario;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.Transaction;
import org.hibernate.cfg.Configuration;

/** An import saves all its rows through one Hibernate session, and never clears it. */
public class HibernateBatch extends Scenario {
    static Importer importer;

    public static class Article {
        Long id;
        String body;
    }

    protected void run() {
        String mapping = "<?xml version='1.0'?><!DOCTYPE hibernate-mapping PUBLIC '-//Hibernate/Hibernate Mapping DTD 3.0//EN'"
            + " 'classpath://org/hibernate/hibernate-mapping-3.0.dtd'>"
            + "<hibernate-mapping default-lazy='false' default-access='field'><class name='" + Article.class.getName() + "' table='article'>"
            + "<id name='id'/><property name='body' length='20000'/></class></hibernate-mapping>";
        SessionFactory factory = new Configuration().addXML(mapping)
            .setProperty("hibernate.connection.driver_class", "org.h2.Driver")
            .setProperty("hibernate.connection.url", "jdbc:h2:./articles;CACHE_SIZE=1024")
            .setProperty("hibernate.dialect", "org.hibernate.dialect.H2Dialect")
            .setProperty("hibernate.hbm2ddl.auto", "create")
            .buildSessionFactory();
        importer = new Importer(factory.openSession());
        for (int page = 0; page < 20; page++) importer.importPage(page);
    }
}

class Importer {
    final Session session;

    Importer(Session session) {
        this.session = session;
    }

    void importPage(int page) {
        Transaction transaction = session.beginTransaction();
        for (int i = 0; i < 60; i++) {
            HibernateBatch.Article article = new HibernateBatch.Article();
            article.id = page * 100L + i;
            article.body = article.id + new String(new char[16_000]).replace('\0', 'a');
            session.save(article);
        }
        transaction.commit();
        if (Scenario.fixed) session.clear();
    }
}
