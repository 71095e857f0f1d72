
(* Arguments, lemmas, and the theorem that they prove. *)

(* A term whose sign follows from the facts, which are numbered from the latest. *)
Inductive term :=
  | Use (k : Z) | Twice (k : Z) | Square (p : poly) | Const (c : Z) | Multiple (p : poly) (k : Z) | Cite (k : nat)
  | Plus (a b : term) | Times (a b : term).
Definition Sum := fold_right Plus (Const 0).
Definition numbered facts k := nth (Z.to_nat k) facts nothing.
Definition cited lemmas k := nth k lemmas (Claim [] nothing).
(* A step that is not allowed gives 0 = 0, which helps no proof. *)
Fixpoint derive lemmas facts t :=
  let join a b (strict : bool -> bool -> bool) operation :=
    let (r, p) := a : fact in let (s, q) := b : fact in
    if implies r Ge && implies s Ge then F (if strict (implies r Gt) (implies s Gt) then Gt else Ge) (operation p q) else nothing in
  match t with
  | Use k => numbered facts k
  | Twice k => match numbered facts k with F Ne p => F Gt (mul p p) | _ => nothing end
  | Square p => F Ge (mul p p)
  | Const c => match c with Z.pos _ => F Gt (K c) | _ => nothing end
  | Multiple q k => match numbered facts k with F Eq p => F Eq (mul q p) | _ => nothing end
  | Cite k => match cited lemmas k with Claim [] goal => goal | _ => nothing end
  | Plus a b => join (derive lemmas facts a) (derive lemmas facts b) orb add
  | Times a b => join (derive lemmas facts a) (derive lemmas facts b) andb (fun p q => mul q p)
  end.
Definition absurd lemmas facts t := let (r, p) := derive lemmas facts t in implies r Gt && is_zero p.

Definition lookup values i := nth (Z.to_nat i) values (Q Nil 1).
Fixpoint compose values p :=
  match p with X i a b => plus (compose values a) (product (lookup values i) (compose values b)) | _ => Q p 1 end.
(* With no values, the variables stay as they are. *)
Definition substitute values (f : fact) := match values, f with [], _ => f | _, F r p => F r (above (compose values p)) end.

Inductive step := Deduce (f : fact) (t : term) | Instance (f : fact) (k : nat) (values : list fraction) (premises : list Z).
Fixpoint all_follow facts values hs ks :=
  match hs with [] => true | h :: hs => follows (numbered facts (hd 0%Z ks)) (substitute values h) && all_follow facts values hs (tl ks) end.
Fixpoint argue lemmas conclusion steps facts :=
  match steps with
  | [] => absurd lemmas facts conclusion
  | Deduce f t :: steps => absurd lemmas (negation f :: facts) t && argue lemmas conclusion steps (f :: facts)
  | Instance f k values premises :: steps => let (hs, goal) := cited lemmas k in
      all_follow facts values hs premises && follows (substitute values goal) f && argue lemmas conclusion steps (f :: facts)
  end.
Definition proves lemmas (l : lemma) steps conclusion := let (hs, goal) := l in argue lemmas conclusion steps (negation goal :: rev hs).

Lemma numbered_holds x facts k : Forall (holds x) facts -> holds x (numbered facts k).
Proof. intros A. unfold numbered. generalize (Z.to_nat k). induction A; intros []; simpl; auto. Qed.
Lemma cited_valid lemmas : All Valid lemmas -> forall k, Valid (cited lemmas k).
Proof. induction lemmas; intros A []; try easy; try apply A. apply IHlemmas, A. Qed.
Lemma derive_holds x lemmas facts t : All Valid lemmas -> Forall (holds x) facts -> holds x (derive lemmas facts t).
Proof.
  intros V A. pose proof (fun k => numbered_holds x facts k A) as N. induction t; cbn [derive].
  - apply N.
  - specialize (N k). destruct (numbered facts k) as [[] p]; simpl in *; rewrite ?eval_mul; nra.
  - simpl. rewrite eval_mul. nra.
  - destruct c; try reflexivity. apply positive_gt0.
  - specialize (N k). destruct (numbered facts k) as [[] q]; simpl in *; rewrite ?eval_mul, ?N; lra.
  - pose proof (cited_valid _ V k) as L. destruct (cited lemmas k) as [[] goal]; [now apply L | reflexivity].
  - destruct (derive _ _ t1) as [[] p], (derive _ _ t2) as [[] q]; try reflexivity; simpl in *; rewrite eval_add; lra.
  - destruct (derive _ _ t1) as [[] p], (derive _ _ t2) as [[] q]; try reflexivity; simpl in *; rewrite eval_mul;
      auto using Rmult_lt_0_compat; apply Rmult_le_pos; lra.
Qed.
Lemma not_absurd x lemmas facts t : All Valid lemmas -> Forall (holds x) facts -> absurd lemmas facts t = true -> False.
Proof.
  intros V A. pose proof (derive_holds x _ _ t V A) as H. unfold absurd. destruct derive as [[] p]; try easy.
  intros Z%(eval_zero x). simpl in H. lra.
Qed.
Lemma substitute_holds x values : exists y, forall f, holds x (substitute values f) <-> holds y f.
Proof.
  destruct values as [| v values]; [now exists x |]. exists (fun i => quotient x (lookup (v :: values) i)). intros [r p].
  apply stands_holds. induction p; try now apply stands_whole. apply stands_plus, stands_product; auto using stands_quotient.
Qed.
Lemma proves_valid lemmas l steps conclusion : All Valid lemmas -> proves lemmas l steps conclusion = true -> Valid l.
Proof.
  destruct l as [hs goal]. intros V T x H%Forall_rev. destruct (decided x goal) as [| N]; [easy | exfalso].
  apply (Forall_cons _ N) in H. clear N. revert T H. cbn [proves]. generalize (negation goal :: rev hs). clear hs goal.
  induction steps as [| [f t | f k values ks] steps IH]; intros facts T A; cbn [argue] in T; [eapply not_absurd; eauto | |].
  - apply andb_prop in T as [T U]. apply (IH _ U). constructor; [| easy].
    destruct (decided x f) as [| N]; [easy |]. destruct (not_absurd x _ _ _ V (Forall_cons _ N A) T).
  - pose proof (cited_valid _ V k) as L. destruct (cited lemmas k) as [hs goal], (substitute_holds x values) as [y Y].
    apply andb_prop in T as [[P G]%andb_prop U]. apply (IH _ U). constructor; [| easy]. apply (follows_holds x _ _ G), Y, L.
    clear L. revert ks P. induction hs; constructor; apply andb_prop in P as [P ?]; eauto.
    apply Y, (follows_holds x _ _ P). now apply numbered_holds.
Qed.

Definition known facts f := existsb (fun own => follows own f) (F Gt (K 1) :: nothing :: facts).
Definition defining facts v f op :=
  match op with
  | Reciprocal => if known facts (F Ne (above f)) then [F Eq (above (minus (product v f) (Q (K 1) 1)))] else []
  | Absolute => [F Eq (above (minus (product v v) (product f f))); F Ge (above v)]
  | Radical k => let signed := known facts (F Ge (above f)) in
      if (1 <=? k)%nat && (Nat.odd k || signed) then F Eq (above (minus (power v k) f)) :: if signed then [F Ge (above v)] else [] else []
  | Slack r => if implies r Eq then [] else [F r (above v)]
  end.
(* The product that vanishes if one of the alternatives holds. Each takes the next of the [slacks], unless it is an equation. *)
Fixpoint either leaf t cs (slacks : table) :=
  match cs with
  | [] => Some (Q (K 1) 1)
  | c :: cs => bind (lower leaf t (difference c)) (fun f =>
      if implies (relation_of c) Eq then bind (either leaf t cs slacks) (fun g => Some (product f g))
      else bind (find (Slack (relation_of c)) f slacks) (fun s => bind (either leaf t cs (tl slacks)) (fun g => Some (product (minus f s) g))))
  end.
Definition or_nothing f := match f with Some f => f | None => nothing end.
Definition premise leaf t cs := or_nothing
  match cs with
  | [] => Some (F Ge (K (-1))) | [c] => fact_of leaf t c
  | _ => let count := length (filter (fun c => negb (implies (relation_of c) Eq)) cs) in
      bind (either leaf t cs (rev (firstn count t))) (fun f => Some (F Eq (above f)))
  end.
Definition applied lemmas facts k := let (hs, goal) := cited lemmas k in if forallb (known facts) hs then goal else nothing.
(* What each new variable stands for. The expressions have only the other variables. *)
Definition definitions := list (Z * operation * expr).
Definition meaning (new : definitions) i := List.find (fun own => fst (fst own) =? i)%Z new.
Definition old new i := match meaning new i with Some _ => None | None => Some (unknown i) end.
(* The alternatives are denied, and the facts or the lemma [k] contradict that. *)
Definition entails lemmas leaf cs k t facts :=
  let denied := map (fun c => or_nothing (option_map negation (fact_of leaf t c))) cs in
  let facts := denied ++ facts in
  existsb (fun f => known facts (negation f)) (applied lemmas facts k :: denied).
Fixpoint concludes lemmas new leaf goal items t facts :=
  match items with
  | Assume cs :: items => concludes lemmas new leaf goal items t (premise leaf t cs :: facts)
  | Apply k :: items => concludes lemmas new leaf goal items t (applied lemmas facts k :: facts)
  | Define i :: items =>
      match meaning new i with
      | Some (_, op, e) =>
          match lower leaf t e with
          | Some f => concludes lemmas new leaf goal items ((op, f, i) :: t) (defining facts (unknown i) f op ++ facts)
          | None => false
          end
      | None => false
      end
  | Conclude cs k :: items => entails lemmas leaf cs k t facts && concludes lemmas new leaf goal items t facts
  | [] => entails lemmas leaf goal 0 t facts
  end.
Inductive values := Leaf (a : R) | Branch (split : Z) (before after : values).
Fixpoint get v i := match v with Leaf a => a | Branch split before after => if (split <=? i)%Z then get after i else get before i end.

Lemma known_holds x facts f : Forall (holds x) facts -> known facts f = true -> holds x f.
Proof.
  intros A [g [I G]]%existsb_exists. apply (follows_holds x _ _ G). clear G. revert g I. apply Forall_forall.
  repeat constructor; [exact Rlt_0_1 | exact A].
Qed.
Lemma applied_holds x lemmas facts k : All Valid lemmas -> Forall (holds x) facts -> holds x (applied lemmas facts k).
Proof.
  intros V A. pose proof (cited_valid _ V k) as L. unfold applied. destruct cited, forallb eqn:E; [| reflexivity].
  rewrite forallb_forall in E. apply L, Forall_forall. eauto using known_holds.
Qed.
Lemma defining_holds x facts op a f v : Forall (holds x) facts -> Stands x a f -> Stands x (result op a) v ->
  Forall (holds x) (defining facts v f op).
Proof.
  intros A P V. pose proof (stands_whole x (K 1) 1 eq_refl).
  assert (N : forall r, known facts (F r (above f)) = true -> related r a) by (intros r T%(known_holds x); [now apply (stands_holds x a f) | easy]).
  destruct op; cbn [defining result] in *.
  - destruct known eqn:T; repeat constructor. apply N in T. eapply stands_holds; [eauto with stands | simpl; now field].
  - repeat apply Forall_cons; try apply Forall_nil; (eapply stands_holds; [eauto with stands |]); simpl; unfold Rabs; destruct Rcase_abs; lra.
  - destruct (_ && _) eqn:T; [| easy]. apply andb_prop in T as [T O%orb_prop].
    destruct (radical_ok k a T) as [E [S _]]; [destruct O; [left | right; apply (N Ge)]; easy |].
    constructor; [eapply stands_holds; [eauto with stands | simpl; lra] |].
    destruct known eqn:G; apply Forall_nil || apply Forall_cons; [| easy]. apply (stands_holds x _ v Ge V), S, (N Ge G).
  - destruct (implies r Eq) eqn:T; apply Forall_nil || apply Forall_cons; [| easy]. apply (stands_holds x _ v r V).
    destruct is_related; [easy |]. destruct r; simpl; easy || lra.
Qed.
Lemma either_gives x y leaf t cs : (forall i, Gives x (y i) (leaf i)) -> Sound x t -> forall slacks, Sound x slacks ->
  exists a, Gives x a (either leaf t cs slacks) /\ (Exists (is_true y) cs -> a = 0).
Proof.
  intros Y S. induction cs as [| c cs IH]; intros slacks L; [exists 1; split; [now apply gives_some, stands_whole | easy] |].
  pose proof (lower_gives x y leaf t (difference c) Y S) as D. cbn [either]. destruct implies eqn:E.
  - destruct (IH slacks L) as [a [G Z]]. exists (value y (difference c) * a). split.
    + repeat (eapply gives_bind; [eassumption | intros]). apply gives_some. auto with stands.
    + intros [T%difference_holds%(implies_holds _ _ _ E) | ->%Z]%Exists_cons; [rewrite T |]; ring.
  - destruct (IH (tl slacks)) as [a [G Z]]; [now destruct L; [constructor |] |]. eexists. split.
    + eapply gives_bind; [eassumption | intros]. eapply gives_bind; [now apply (find_gives x); eauto | intros].
      eapply gives_bind; [eassumption | intros]. apply gives_some, stands_product; [apply stands_minus |]; eassumption.
    + intros [T%difference_holds | ->%Z]%Exists_cons; [simpl; destruct is_related; [| easy] |]; ring.
Qed.
Lemma premise_holds x y leaf t cs : (forall i, Gives x (y i) (leaf i)) -> Sound x t -> OneOf y cs -> holds x (premise leaf t cs).
Proof.
  intros Y S T. unfold premise. destruct cs as [| c [| d cs]]; [easy | |].
  - destruct fact_of eqn:E; [| reflexivity]. now apply (fact_holds x y _ _ _ _ Y S E).
  - set (count := length _). destruct (either_gives x y leaf t (c :: d :: cs) Y S (rev (firstn count t))) as [a [G Z]].
    { rewrite <- (firstn_skipn count t) in S. apply Forall_app in S. now apply Forall_rev. }
    destruct either; [| reflexivity]. now apply (stands_holds x a _ Eq (G _ eq_refl)), Z, one_of.
Qed.
Lemma entails_holds x y lemmas leaf cs k t facts : All Valid lemmas ->
  (forall i, Gives x (y i) (leaf i)) -> Sound x t -> Forall (holds x) facts ->
  entails lemmas leaf cs k t facts = true -> OneOf y cs.
Proof.
  intros V Y S A. unfold entails. set (denied := map _ cs). intros [g [I T]]%existsb_exists.
  pose proof (fun c f => fact_holds x y leaf t c f Y S) as H. apply one_of.
  assert (E : Exists (is_true y) cs \/ Forall (holds x) denied).
  { clear T I. subst denied. induction cs as [| c cs [|]]; simpl; auto.
    destruct (fact_of leaf t c) as [f |] eqn:E; [| now right; constructor].
    destruct (decided x f) as [?%(H c) |]; auto. }
  destruct E as [| E]; [easy | exfalso].
  assert (B : Forall (holds x) (denied ++ facts)) by now apply Forall_app.
  apply (known_holds x _ _ B), negation_iff in T. apply T.
  destruct I as [<- | I]; [now apply applied_holds | now apply (proj1 (Forall_forall _ _) E)].
Qed.

Theorem proved v lemmas new items goal : All Valid lemmas ->
  concludes lemmas new (old new) goal items [] [] = true -> Statement (get v) goal items.
Proof.
  generalize (get v). intros y V. set (leaf := old new).
  pose (x i := match meaning new i with Some (_, op, e) => result op (value y e) | None => y i end).
  assert (Y : forall i, Gives x (y i) (leaf i)).
  { intros i. pose proof (stands_unknown x i) as U. unfold leaf, old. unfold x at 2 in U. destruct (meaning new i); [easy | now apply gives_some]. }
  generalize (Forall_nil (holds x)) (Forall_nil _ : Sound x []). generalize (@nil fact) at 1 2. generalize ([] : table) at 1 2.
  induction items as [| [cs | i | k | cs k] items IH]; intros t facts A S T; cbn [concludes] in T.
  - exact (entails_holds x y _ _ _ _ _ _ V Y S A T).
  - intros H. apply (IH t (premise leaf t cs :: facts)); eauto using premise_holds.
  - pose proof (eq_refl (x i)) as I. unfold x at 2 in I. destruct (meaning new i) as [[[j op] e] |]; [| easy].
    destruct lower as [f |] eqn:E; [| easy]. apply (lower_gives x y _ _ _ Y S) in E.
    refine (IH _ _ _ _ T); [| constructor; eauto]. apply Forall_app. split; [| easy].
    apply (defining_holds x _ _ _ _ _ A E). rewrite <- I. apply stands_unknown.
  - refine (IH _ _ _ S T). auto using applied_holds.
  - apply andb_prop in T as [C T].
    exact (conj (entails_holds x y _ _ _ _ _ _ V Y S A C) (IH _ _ A S T)).
Qed.
