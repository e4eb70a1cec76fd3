ocelot_layer(support)
