package com.example;

import java.util.Arrays;

/** For each argument {@code CLASS:FIELD|FIELD} whose class it can load, prints whether the class has one of the fields. */
public class FieldCheck {
    public static void main(String[] args) {
        for (String argument : args) {
            String[] parts = argument.split("[:|]");
            try {
                boolean found = false;
                for (Class<?> type = Class.forName(parts[0], false, FieldCheck.class.getClassLoader()); type != null; type = type.getSuperclass()) {
                    found |= Arrays.stream(type.getDeclaredFields()).anyMatch(field -> Arrays.asList(parts).contains(field.getName()));
                }
                System.out.println(argument + " " + found);
            } catch (ClassNotFoundException absent) {
                System.err.println("no jar has " + parts[0]);
            }
        }
    }
}
