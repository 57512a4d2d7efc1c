package com.example.plugins;

import com.example.Scenario;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.Provider;
import java.security.Security;

/** A plugin adds a security provider, which keeps its class loader after it is unloaded. */
public class PluginProviders extends Scenario {
    public static class TokenProvider extends Provider {
        static final int[] tables = new int[300_000];

        @SuppressWarnings("deprecation")
        public TokenProvider(String name) {
            super(name, 1, "tokens");
        }
    }

    protected void run() throws Exception {
        URL[] code = {getClass().getProtectionDomain().getCodeSource().getLocation()};
        for (int i = 0; i < 10; i++) {
            try (URLClassLoader loader = new URLClassLoader(code, null)) {
                Class<?> plugin = loader.loadClass(getClass().getName() + "$TokenProvider");
                Security.addProvider((Provider) plugin.getConstructor(String.class).newInstance("tokens-" + i));
                if (fixed) Security.removeProvider("tokens-" + i);
            }
        }
    }
}
