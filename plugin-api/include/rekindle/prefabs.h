// Prefabs and scene files.
//
//     rk_entity slime = rk_add_prefab(app, "slime");    // in `build`
//     RK_PREFAB_INSERT(app, slime, Slime, &(Slime){1.0f});
//     rk_spawn_prefab(app, "slime");                    // there, or at any later time

#ifndef REKINDLE_PREFABS_H
#define REKINDLE_PREFABS_H

#include "app.h"

// The table, for children, `extend` and all else that has no helper. In a host of 0.1.0 it is NULL,
// and the running callback fails.
RK_INLINE const rk_prefabs_table *rk_prefabs(rk_app *app) {
    const void *table = app->lookup.table(rk_text(RK_PREFABS_TABLE));
    if (!table) {
        rk_fail(app, "this host has no prefabs or scene files; use a newer one");
    }
    return (const rk_prefabs_table *)table;
}

RK_INLINE rk_entity rk_declare_prefab_(rk_app *app, const char *name, bool amends) {
    const rk_prefabs_table *table = rk_prefabs(app);
    rk_entity node = {0, 0};
    if (table) {
        rk_check(app, table->add(app->context, rk_text(name), amends, &node));
    }
    return node;
}

// Declares a prefab, in `build`, and gives its first node.
RK_INLINE rk_entity rk_add_prefab(rk_app *app, const char *name) {
    return rk_declare_prefab_(app, name, false);
}

// The same, for changes to the prefab of another module or of a scene file.
RK_INLINE rk_entity rk_amend_prefab(rk_app *app, const char *name) {
    return rk_declare_prefab_(app, name, true);
}

// Adds or replaces a component of a prefab's node. The value is taken as by RK_INSERT.
#define RK_PREFAB_INSERT(app, node, T, ...) \
    rk_prefab_insert(app, node, rk_type_##T(), RK_POINTER_(T, __VA_ARGS__))

RK_INLINE bool rk_prefab_insert(
    rk_app *app, rk_entity node, const rk_type *type, const void *value) {
    const rk_prefabs_table *table = rk_prefabs(app);
    rk_type_index index = 0;
    rk_type_index_slice types = {&index, 1};
    void *address = rk_address_(type, value);
    bool taken = table && rk_index(app, type, &index) &&
        rk_check(app, table->insert(app->context, node, types, &address));
    return rk_settle_(taken, type, value);
}

// Spawns an instance of a prefab, or gives zeros.
RK_INLINE rk_entity rk_spawn_prefab(rk_app *app, const char *name) {
    const rk_prefabs_table *table = rk_prefabs(app);
    rk_entity entity = {0, 0};
    rk_type_index_slice types = {NULL, 0};
    if (table) {
        rk_check(app, table->spawn(app->context, rk_text(name), types, NULL, &entity));
    }
    return entity;
}

// The same, with a component of its own, which no edit to the prefab changes.
#define RK_SPAWN_PREFAB(app, name, T, ...) \
    rk_spawn_prefab_with(app, name, rk_type_##T(), RK_POINTER_(T, __VA_ARGS__))

RK_INLINE rk_entity rk_spawn_prefab_with(
    rk_app *app, const char *name, const rk_type *type, const void *value) {
    const rk_prefabs_table *table = rk_prefabs(app);
    rk_entity entity = {0, 0};
    rk_type_index index = 0;
    rk_type_index_slice types = {&index, 1};
    void *address = rk_address_(type, value);
    bool taken = table && rk_index(app, type, &index) &&
        rk_check(app, table->spawn(app->context, rk_text(name), types, &address, &entity));
    rk_settle_(taken, type, value);
    return entity;
}

// Spawns a scene file of the asset folder, and gives the entity above all of it. No pointer into the
// game lasts across this call.
RK_INLINE rk_entity rk_spawn_scene(rk_app *app, const char *path) {
    const rk_prefabs_table *table = rk_prefabs(app);
    rk_entity entity = {0, 0};
    if (table) {
        rk_check(app, table->spawn_scene(app->context, rk_text(path), true, &entity));
    }
    return entity;
}

#endif
