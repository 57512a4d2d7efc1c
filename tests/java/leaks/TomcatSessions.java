package com.example.storefront;

import com.example.Scenario;
import java.nio.file.Paths;
import org.apache.catalina.Context;
import org.apache.catalina.Session;
import org.apache.catalina.startup.Tomcat;

/** Crawlers send no cookies, so each of their requests gets a session, and sessions are set never to expire. */
public class TomcatSessions extends Scenario {
    static final Tomcat tomcat = new Tomcat();

    protected void run() throws Exception {
        tomcat.setSilent(true);
        Context context = tomcat.addContext("/store", Paths.get("").toAbsolutePath().toString());
        context.setSessionTimeout(fixed ? 30 : -1);
        tomcat.start();
        for (int i = 0; i < 1500; i++) {
            Session session = context.getManager().createSession(null);
            session.getSession().setAttribute("basket", new Basket());
            // The request was an hour ago.
            if (i >= 20) session.setCreationTime(System.currentTimeMillis() - 3_600_000);
        }
        context.getManager().backgroundProcess();
        for (Session session : context.getManager().findSessions()) session.isValid();
    }
}

class Basket {
    final int[] recommendations = new int[2000];
}
