ocelot_layer(ptx ocelot_support)
