"""Serves a small chat model and an embeddings model on loopback, in OpenAI's format, one request at a time."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBEDDINGS = "sentence-transformers/all-MiniLM-L6-v2"

torch.set_num_threads(1)
torch.set_grad_enabled(False)
torch.manual_seed(1)
chat_tokenizer = AutoTokenizer.from_pretrained(CHAT)
chat_model = AutoModelForCausalLM.from_pretrained(CHAT, dtype=torch.float32)
embeddings_tokenizer = AutoTokenizer.from_pretrained(EMBEDDINGS)
embeddings_model = AutoModel.from_pretrained(EMBEDDINGS)


def complete(request: dict) -> dict:
    prompt = chat_tokenizer.apply_chat_template(
        request["messages"], add_generation_prompt=True, return_dict=True, return_tensors="pt"
    )
    prompt_tokens = prompt["input_ids"].shape[1]
    answer = chat_model.generate(
        **prompt, max_new_tokens=request["max_tokens"], do_sample=True, temperature=request["temperature"]
    )[0, prompt_tokens:]
    message = {"role": "assistant", "content": chat_tokenizer.decode(answer, skip_special_tokens=True)}
    finish_reason = "stop" if answer[-1] == chat_tokenizer.eos_token_id else "length"
    return {
        "object": "chat.completion",
        "model": CHAT,
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": len(answer)},
    }


def embed(request: dict) -> dict:
    texts = embeddings_tokenizer(request["input"], padding=True, truncation=True, return_tensors="pt")
    mask = texts["attention_mask"].unsqueeze(-1)
    vectors = (embeddings_model(**texts).last_hidden_state * mask).sum(1) / mask.sum(1)
    return {
        "data": [{"index": index, "embedding": vector} for index, vector in enumerate(vectors.tolist())],
        "usage": {"prompt_tokens": int(mask.sum())},
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        route = {"/v1/chat/completions": complete, "/v1/embeddings": embed}.get(self.path)
        if route is None:
            return self.send_error(404)
        body = json.dumps(route(json.loads(self.rfile.read(int(self.headers["content-length"]))))).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


server = HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
