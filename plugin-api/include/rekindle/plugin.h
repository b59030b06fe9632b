// All that a plugin in C11 or C++17 includes. There is no library to link.
//
//     static void build(rk_app *app) { rk_log(app, RK_INFO, "hello"); }
//
//     static const rk_module module = {.name = "hello", .build = build};
//     RK_EXPORT_MODULE(hello, module);

#ifndef REKINDLE_PLUGIN_H
#define REKINDLE_PLUGIN_H

#include "components.h"
#include "input.h"
#include "prefabs.h"
#include "scene.h"
#include "services.h"

// A module. Its stages are those of Rust's `Module`. All but its name may be NULL.
typedef struct rk_module {
    const char *name;
    // At every load and reload: declares types, systems, loaders and initial state.
    rk_function build;
    // Once, when the module first joins the game.
    rk_function start;
    // After every load, reload and restore.
    rk_function resume;
    // Before a build goes, and before a restore.
    rk_function suspend;
    // A semantic version, such as "1.2.0".
    const char *version;
    const char *description;
    // An SPDX expression.
    const char *license;
    // Of RK_REQUIRES and RK_OPTIONAL.
    const rk_dependency *dependencies;
    size_t dependency_count;
} rk_module;

// A module's name and a range of its versions, as Cargo writes them. Both are literals.
#define RK_REQUIRES(name, versions) {RK_LITERAL_(name), RK_LITERAL_(versions), false}
#define RK_OPTIONAL(name, versions) {RK_LITERAL_(name), RK_LITERAL_(versions), true}

// Makes a constant `rk_module` the library's one plugin. `symbol` stands for a crate's name:
// `rekindle check` takes the types called "symbol::Name" as the plugin's own, and others as shared.
#define RK_EXPORT_MODULE(symbol, module) \
    static rk_status rk_create_(rk_lookup lookup, rk_module_desc *out) { \
        return rk_instantiate_(&(module), lookup, out); \
    } \
    static const rk_need rk_needs_[] = { \
        RK_NEED_(RK_REPORT_TABLE), RK_NEED_(RK_APP_TABLE), RK_NEED_(RK_SCHEDULE_TABLE), \
        RK_NEED_(RK_TYPES_TABLE), RK_NEED_(RK_SCENE_TABLE), RK_NEED_(RK_RESOURCES_TABLE), \
        RK_NEED_(RK_EVENTS_TABLE), RK_NEED_(RK_ASSETS_TABLE), RK_NEED_(RK_LAYERS_TABLE), \
        RK_NEED_(RK_SERVICES_TABLE)}; \
    RK_EXPORTED_ const rk_entry RK_ENTRY_SYMBOL(symbol) = {RK_MAGIC, \
        {RK_VERSION_MAJOR, RK_VERSION_MINOR}, \
        {rk_needs_, sizeof rk_needs_ / sizeof rk_needs_[0]}, rk_create_}

// The rest of this file serves those macros.

#define RK_LITERAL_(text) {"" text, sizeof text - 1}
#define RK_NEED_(table) {RK_LITERAL_(table), NULL}

#ifdef _WIN32
#define RK_VISIBLE_ __declspec(dllexport)
#else
#define RK_VISIBLE_ __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define RK_EXPORTED_ extern "C" RK_VISIBLE_
#else
#define RK_EXPORTED_ RK_VISIBLE_
#endif

RK_INLINE rk_status rk_attach_(void *data, const rk_connection *connection) {
    rk_app *app = (rk_app *)data;
    const void *(*table)(rk_str) = connection->lookup.table;
    app->time = connection->time;
    app->context = connection->context;
    app->world = connection->world;
    app->report = (const rk_report_table *)table(rk_text(RK_REPORT_TABLE));
    app->game = (const rk_app_table *)table(rk_text(RK_APP_TABLE));
    app->schedule = (const rk_schedule_table *)table(rk_text(RK_SCHEDULE_TABLE));
    app->types = (const rk_types_table *)table(rk_text(RK_TYPES_TABLE));
    app->scene = (const rk_scene_table *)table(rk_text(RK_SCENE_TABLE));
    app->resources = (const rk_resources_table *)table(rk_text(RK_RESOURCES_TABLE));
    app->events = (const rk_events_table *)table(rk_text(RK_EVENTS_TABLE));
    app->assets = (const rk_assets_table *)table(rk_text(RK_ASSETS_TABLE));
    app->layers = (const rk_layers_table *)table(rk_text(RK_LAYERS_TABLE));
    app->services = (const rk_services_table *)table(rk_text(RK_SERVICES_TABLE));
    return RK_OK;
}

RK_INLINE rk_status rk_invoke_(void *data, rk_stage stage) {
    rk_app *app = (rk_app *)data;
    const rk_module *module = (const rk_module *)app->module_;
    rk_function function = NULL;
    switch (stage) {
    case RK_STAGE_BUILD:
        function = module->build;
        break;
    case RK_STAGE_START:
        function = module->start;
        break;
    case RK_STAGE_RESUME:
        function = module->resume;
        break;
    case RK_STAGE_SUSPEND:
        function = module->suspend;
        break;
    case RK_STAGE_FORGET_TYPES:
        app->known_.len = 0;
        break;
    default:
        break;
    }
    return function ? rk_enter_(app, function) : RK_OK;
}

RK_INLINE rk_status rk_release_app_(void *data) {
    rk_app *app = (rk_app *)data;
    free(app->known_.bytes);
    free(app->doomed_.bytes);
    return rk_release_(app);
}

RK_INLINE rk_status rk_instantiate_(const rk_module *module, rk_lookup lookup, rk_module_desc *out);

RK_INLINE rk_status rk_sibling_(void *data, rk_module_desc *out) {
    const rk_app *app = (const rk_app *)data;
    return rk_instantiate_((const rk_module *)app->module_, app->lookup, out);
}

RK_INLINE rk_status rk_instantiate_(
    const rk_module *module, rk_lookup lookup, rk_module_desc *out) {
    rk_app *app = (rk_app *)calloc(1, sizeof *app);
    if (!app) {
        return RK_FAILED;
    }
    app->lookup = lookup;
    app->name_ = rk_text(module->name);
    app->module_ = module;

    memset(out, 0, sizeof *out);
    out->data = app;
    out->name = app->name_;
    // These headers decide how enums, strings and lists lie, so they stand for the compiler.
    out->compiler = rk_text("C (rekindle/types.h 1)");
    out->attach = rk_attach_;
    out->invoke = rk_invoke_;
    out->sibling = rk_sibling_;
    out->release = rk_release_app_;
    out->metadata.version = rk_text(module->version);
    out->metadata.description = rk_text(module->description);
    out->metadata.license = rk_text(module->license);
    out->metadata.dependencies.ptr = module->dependencies;
    out->metadata.dependencies.len = module->dependency_count;
    return RK_OK;
}

#endif
