package com.example.portal;

import com.example.Scenario;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** A web application registers a health check with the server, which keeps its class loader after each redeployment. */
public class TomcatRedeploy extends Scenario {
    static final Tomcat tomcat = new Tomcat();

    /** This class is deployed, so each of the application's loaders defines it anew. */
    public static class TemplateCheck implements Runnable {
        static final byte[] templates = new byte[2048 * KB];

        public void run() {
            templates[0]++;
        }
    }

    protected void run() throws Exception {
        String name = getClass().getName() + "$TemplateCheck", file = name.replace('.', '/') + ".class";
        Path application = Paths.get("portal").toAbsolutePath(), deployed = application.resolve("WEB-INF/classes/" + file);
        Files.createDirectories(deployed.getParent());
        try (InputStream code = getClass().getResourceAsStream("/" + file)) {
            Files.copy(code, deployed);
        }
        tomcat.setSilent(true);
        tomcat.getHost();
        tomcat.start();
        for (int release = 0; release < 7; release++) {
            Context context = tomcat.addContext("/portal", application.toString());
            Runnable check = (Runnable) context.getLoader().getClassLoader().loadClass(name).getConstructor().newInstance();
            Health.checks.add(check);
            if (release == 6) break;
            if (fixed) Health.checks.remove(check);
            tomcat.getHost().removeChild(context);
        }
    }
}

class Health {
    static final List<Runnable> checks = new CopyOnWriteArrayList<>();
}
