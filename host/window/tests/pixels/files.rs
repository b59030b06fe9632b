//! Writes glTF files.

use base64::Engine;
use rekindle_window::Image;
use serde_json::{Value, json};

pub fn plain_png([r, g, b]: [u8; 3]) -> Vec<u8> {
    Image::from_fn(3, 5, |_, _| [r, g, b, 255]).to_png()
}

/// A square from -2 to 2 with no normals, in a node of a scene.
#[derive(Clone)]
pub struct Model {
    pub json: Value,
    pub data: Vec<u8>,
}

impl Model {
    pub fn square(color: [f32; 4]) -> Self {
        let positions = [-2f32, 2., 0., 2., 2., 0., -2., -2., 0., 2., -2., 0.];
        let uvs = [0f32, 0., 1., 0., 0., 1., 1., 1.];
        let mut data: Vec<_> =
            positions.iter().chain(&uvs).flat_map(|it| it.to_le_bytes()).collect();
        data.extend([0, 2, 1, 1, 2, 3, 0, 0]);
        let view = |at, length| json!({ "buffer": 0, "byteOffset": at, "byteLength": length });
        let attributes = json!({ "POSITION": 0, "TEXCOORD_0": 1 });
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": attributes, "indices": 2, "material": 0 }] }],
            "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": color, "metallicFactor": 0 } }],
            "bufferViews": [view(0, 48), view(48, 32), view(80, 6)],
            "accessors": [
                { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3",
                  "min": [-2, -2, 0], "max": [2, 2, 0] },
                { "bufferView": 1, "componentType": 5126, "count": 4, "type": "VEC2" },
                { "bufferView": 2, "componentType": 5121, "count": 6, "type": "SCALAR" },
            ],
        });
        Self { json, data }
    }

    pub fn textured(png: &[u8]) -> Self {
        let mut model = Self::square([1.0; 4]);
        let texture = json!({ "index": model.texture(png) });
        model.material()["pbrMetallicRoughness"]["baseColorTexture"] = texture;
        model
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn material(&mut self) -> &mut Value {
        &mut self.json["materials"][0]
    }

    /// Adds to a list and gives the item's number, as do the next four.
    fn add(&mut self, list: &str, item: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([]));
        let list = list.as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.data.len(), "byteLength": bytes.len() });
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    pub fn accessor(&mut self, bytes: &[u8], component: u32, count: usize, shape: &str) -> usize {
        let view = self.view(bytes);
        let accessor = json!({ "bufferView": view, "componentType": component, "count": count, "type": shape });
        self.add("accessors", accessor)
    }

    pub fn floats<const N: usize>(&mut self, rows: &[[f32; N]]) -> usize {
        let bytes: Vec<_> = rows.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
        let shape = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        self.accessor(&bytes, 5126, rows.len(), &shape)
    }

    pub fn texture(&mut self, file: &[u8]) -> usize {
        let image = json!({ "bufferView": self.view(file), "mimeType": "image/png" });
        let texture = json!({ "source": self.add("images", image) });
        self.add("textures", texture)
    }

    fn with_buffer(&self, buffer: Value) -> Vec<u8> {
        let mut json = self.json.clone();
        json.as_object_mut().unwrap().entry("buffers").or_insert(json!([buffer]));
        serde_json::to_vec_pretty(&json).unwrap()
    }

    pub fn gltf(&self) -> Vec<u8> {
        let text = base64::engine::general_purpose::STANDARD.encode(&self.data);
        let uri = format!("data:application/octet-stream;base64,{text}");
        self.with_buffer(json!({ "byteLength": self.data.len(), "uri": uri }))
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.with_buffer(json!({ "byteLength": self.data.len() }));
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let (text, data) = (word(json.len()), word(self.data.len()));
        let total = word(28 + json.len() + self.data.len());
        [b"glTF", &word(2), &total, &text, b"JSON", &*json, &data, b"BIN\0", &self.data].concat()
    }
}
