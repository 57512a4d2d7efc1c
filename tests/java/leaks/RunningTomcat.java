package com.example.intranet;

import com.example.Scenario;
import java.nio.file.Paths;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Healthy: a Tomcat with several applications, one of them reloaded, whose sessions are in use and will expire. */
public class RunningTomcat extends Scenario {
    static final Tomcat tomcat = new Tomcat();

    protected void run() throws Exception {
        tomcat.setSilent(true);
        tomcat.getHost();
        tomcat.start();
        for (int i = 0; i < 4; i++) {
            Context context = tomcat.addContext("/team" + i, Paths.get("").toAbsolutePath().toString());
            if (i == 0) context.reload();
            for (int user = 0; user < 150; user++) {
                context.getManager().createSession(null).getSession().setAttribute("inbox", new byte[20 * KB]);
            }
        }
    }
}
